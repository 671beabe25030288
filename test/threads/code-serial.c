// What cannot run in parallel says why, and gives the serial elision's result.
// ThreadSanitizer has a host compiler of its own.
// UNSUPPORTED: races
// RUN: %clunkcc --host-cc=gcc -O2 -Wall -Wno-host-only %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %run_threads %t
// RUN: %clunkcc -Wno-host-only -Wno-serial-spawns -Werror -fsyntax-only %s
//
// If clunkcc cannot know that gcc takes another branch, gcc refuses to.
// RUN: not %clunkcc --host-cc=gcc -w -DFORK_IN_THE_ROAD -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=TRAP
#include "code-checks.h"

#include <cilk/cilk.h>

enum { N = 10 };
static int out[N], total = 1000;

static int twice(int n) { return 2 * n; }
static void add(int *to, const int *value) { __atomic_fetch_add(to, *value, __ATOMIC_RELAXED); }
static int next_limit(void) { return --total; }

// libclang cannot parse gcc's side of this, and so reads the whole file in its own way.
#ifndef __clang__
int nests(void) { int one(void) { return 1; } return one(); }
#endif

#ifdef __clang__
#define COUNT(variable)
#define REAL float
#else
#define COUNT(variable) __atomic_fetch_add(&variable, 1, __ATOMIC_RELAXED)
#define REAL double
#endif

static void only_gcc_sees(void)
{
    int total = 0, cells[2] = {1, 2};
    // CHECK: :[[@LINE+1]]:5: warning: this cilk_for runs serially on the host [-Wserial-spawns]
    cilk_for (int i = 0; i < N; i++) {
        out[i] = cells[1];
#ifndef __clang__
        // CHECK: :[[@LINE+1]]:26: note: the host compiler may see a use of 'cells' that clang does not
        out[i] += sizeof cells;
#endif
    }
    EXPECT(sum_of(out, N), N * 10);
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE+3]]:15: note: the host compiler may see a use of 'total'
    cilk_for (int i = 0; i < N; i++) {
        out[i] = 0;
        COUNT(total);
    }
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: on the host this spawn is only a call, because the host compiler may see a use of 'total'
    cilk_spawn {
#if __GNUC__ > 4
        total += 5;
#endif
    }
    out[0] = twice(cells[0]);
    cilk_sync;
    EXPECT(total, N + 5);
#ifdef FORK_IN_THE_ROAD
    cilk_for (int i = 0; i < N; i++) {
#ifdef __GCC_IEC_559
        // TRAP: :[[@LINE+1]]:{{[0-9]+}}: error: clunkcc cannot move this code to the host's threads
        out[i] = total;
#endif
    }
#endif
}

static void another_statement(void)
{
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE+5]]:9: note: the host compiler may see another statement than clang does
    cilk_for (int i = 0; i < N; i++)
#ifdef __clang__
        out[i] = 1;
#else
        out[i] = 2;
#endif
    // CHECK: :[[@LINE+3]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE+4]]:5: note: the host compiler may see another statement
#ifdef __clang__
    cilk_for (int i = 0; i < N; i++)
#else
    for (int i = 0; i < N; i++)
#endif
    {
        out[i]++;
    }
    EXPECT(sum_of(out, N), N * 3);
}

static void parallel_for_clang_alone(void)
{
    int cells[1] = {1}, result;
#ifdef __clang__
    result = cilk_spawn twice(1);
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} because the host compiler may see another statement
    cilk_spawn { cells[0] = 3; }
    cilk_spawn twice(0);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:5: warning: this cilk_for runs serially
    cilk_for (int i = 0; i < N; i++)
        out[i] = cells[0];
#else
    result = 2;
    for (int i = 0; i < N; i++)
        out[i] = cells[0] = 3;
#endif
    EXPECT(out[N - 1] + result, 5);
}

static void another_type(void)
{
#ifdef __clang__
    short cells[2] = {1, 2};
#else
    long cells[2] = {1, 2};
#endif
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE-3]]:10: note: the host compiler may see another type than clang does
    cilk_for (int i = 0; i < N; i++)
        out[i] = cells[1];
    EXPECT(sum_of(out, N), N * 2);
}

static void another_type_by_macro(void)
{
    REAL cells[2] = {1, 2};
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE-2]]:5: note: the host compiler may see another type
    cilk_for (int i = 0; i < N; i++)
        out[i] = cells[1];
    EXPECT(sum_of(out, N), N * 2);
}

static void thread_local_for_gcc(void)
{
    static _Thread_local int value = 1;
#ifndef __clang__
    value = 2;
#endif
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: note: 'value' is thread-local, and cannot be moved out of its function
    cilk_for (int i = 0; i < N; i++)
        out[i] = value;
    EXPECT(sum_of(out, N), N * 2);
}

static void another_exit(int *result)
{
    // CHECK: :[[@LINE+1]]:15: warning: {{.*}} because the host compiler may see a jump that clang does not
    *result = cilk_spawn twice(4);
#ifndef __clang__
    if (result)
        return;
#endif
    out[0] = twice(1);
}

static void headers(void)
{
    int limit = N;
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: note: its body changes its limit or stride
    cilk_for (int i = 0; i < limit; i++)
        limit--;
    EXPECT(limit, 5);
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: note: its header calls 'next_limit', which may have a side effect
    cilk_for (int i = 990; i < next_limit(); i++)
        out[i - 990] = total;
    EXPECT(out[4], 995);
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: note: its variable or stride is not an integer
    cilk_for (double x = 0; x < 2; x += 0.5)
        out[(int)(2 * x)] = 7;
    EXPECT(sum_of(out, 4), 28);
}

static void declarations(void)
{
    static int first = 3;
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE-2]]:16: note: 'first' is needed to initialise a static variable
    cilk_for (int i = 0; i < N; i++) {
        static int *pointer = &first;
        out[i] = *pointer;
    }
    EXPECT(sum_of(out, N), N * 3);
#pragma pack(push, 1)
    struct { char tag; int value; } tight = {0, 4};
#pragma pack(pop)
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE-2]]:{{[0-9]+}}: note: this changes the packing
    cilk_for (int i = 0; i < N; i++)
        out[i] = tight.value;
    EXPECT(sum_of(out, N), N * 4);
}

static struct cell { int value; } cell = {5};

static void hidden_type(void)
{
    __auto_type outer = &cell;
    struct cell { long pad, value; } inner = {0, 2};
    __auto_type copy = outer;
    // CHECK: :[[@LINE+2]]:5: warning: this cilk_for runs serially
    // CHECK: :[[@LINE-3]]:12: note: it needs two declarations of 'struct cell'
    cilk_for (int i = 0; i < N; i++)
        out[i] = inner.value + copy->value;
    EXPECT(sum_of(out, N), N * 7);
}

typedef struct __attribute__((packed)) { char tag; int values[2]; } Packed;

static void spawns(void)
{
    Packed packed = {0};
    int sum = 0;
    // CHECK: :[[@LINE+1]]:24: warning: {{.*}} because its result goes into a part of a packed member
    packed.values[1] = cilk_spawn twice(2);
    for (int i = 0; i < N; i++) {
        int value = i;
        // CHECK: :[[@LINE+1]]:9: warning: {{.*}} because a variable that it may use ends before the sync
        cilk_spawn add(&sum, &value);
    }
    cilk_sync;
    EXPECT(packed.values[1] + sum, 49);
}

int main(void)
{
    int result;
    only_gcc_sees();
    another_statement();
    parallel_for_clang_alone();
    another_type();
    another_type_by_macro();
    thread_local_for_gcc();
    another_exit(&result);
    EXPECT(result, 8);
    headers();
    declarations();
    hidden_type();
    spawns();
    return failures;
}
