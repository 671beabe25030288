// Each of these races is reported once, and nothing else is.
// DEFINE: %{check} = %s -w -fsanitize=cilk -o %t && sh -c '%t >%t.out 2>%t.err; test $? = 66' \
// DEFINE:     && grep -q finished %t.out \
// DEFINE:     && FileCheck %s --implicit-check-not="race on" --input-file %t.err
// RUN: %clunkcc -O2 %S/Inputs/plain.c %{check}
// RUN: %clunkcc -O0 -g0 -fno-sanitize=all -fsanitize=cilk,shift %S/Inputs/plain.c %{check}
// RUN: %clunkcc --host-cc=%clang -O2 %S/Inputs/plain.c %{check}
// RUN: %clunkcc -fsanitize=cilk -O1 -fPIC -shared %S/Inputs/plain.c -o %t.so
// RUN: %clunkcc -O1 -flto -D_FORTIFY_SOURCE=2 -Wl,--no-as-needed %t.so %{check}
//
// RUN: not %clunkcc -fsanitize=cilk -static %s -w -o %t 2>&1 | FileCheck %s --check-prefix=STATIC
// STATIC: error: '-fsanitize=cilk' cannot watch the heap of a static program
// RUN: not %clunkcc -fsanitize=cilk -fcilktool=cilkscale %s 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not %clunkcc -fsanitize=thread,cilk %s 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: error: {{.*}} need separate builds
// RUN: %clunkcc -fsanitize=cilk -fno-sanitize=cilk -dM -E %s | not grep __cilksan__
// RUN: %clunkcc -fsanitize=cilk -w -c %s -o %t.o
// RUN: not %clunkcc %t.o -o %t 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: note: '{{.*}}.o' was compiled with '-fsanitize=cilk'; use that option both to
#include <alloca.h>
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    long parts[5];
} Record;

void bump(int *counter), assign_result(void *parts, int value), copy_builtin(void *bytes);
static int counters[4];
static __thread volatile long sink;

static long identity(long value)
{
    return value;
}

static void recurse(int depth)
{
    if (depth == 0)
        return bump(&counters[2]);
    cilk_spawn recurse(depth - 1);
    recurse(depth - 1);
}

// CHECK:      clunk: determinacy race on byte 8 of the static variable 'counters'
// CHECK-NEXT:   write at {{.*}}plain.c:3 in bump
// CHECK-NEXT:       3 | ++*counter;
// CHECK-NEXT:     spawned at {{.*}}found.c:[[@LINE-7]] in recurse
// CHECK-NEXT:     in an iteration of the cilk_for at {{.*}}found.c:[[@LINE+7]] in chain
// CHECK-NEXT:   read at {{.*}}plain.c:3 in bump
// CHECK-NEXT:       3 | ++*counter;
// CHECK-NEXT:     spawned at {{.*}}found.c:[[@LINE-11]] in recurse
// CHECK-NEXT:     in an iteration of the cilk_for at {{.*}}found.c:[[@LINE+3]] in chain
static void chain(void)
{
    cilk_for (int i = 0; i < 2; i++)
        recurse(5);
}

static void registers(int parameter)
{
    // CHECK: race on 'result', declared at {{.*}}found.c:[[@LINE+3]] in registers
    // CHECK-NEXT: write at {{.*}}found.c:[[@LINE+2]] in
    // CHECK: read at {{.*}}found.c:[[@LINE+2]] in
    long result = cilk_spawn identity(1);
    sink = result;
    // CHECK: race on 'parameter'
    cilk_spawn {
        sink = parameter;
    }
    parameter = 2;
    // CHECK: race on 'j'
    int j;
    cilk_for (int i = 0; i < 2; i++)
        j = i;
    // CHECK: race on 'k'
    for (int k = 0; k < 2; k++)
        cilk_spawn {
            sink = k;
        }
    cilk_sync;
}

__attribute__((noinline)) static Record make(long value)
{
    return (Record){{value}};
}

__attribute__((noinline)) static void take(Record record)
{
    sink = record.parts[0];
}

static void records(void)
{
    // CHECK: race on {{.*}}'spawned'
    Record spawned = cilk_spawn make(1);
    take(spawned);
    // CHECK: race on {{.*}}'assigned'
    Record assigned;
    cilk_for (int i = 0; i < 2; i++)
        assigned = make(i);
}

static void stack(int count)
{
    // CHECK: race on byte 4 of 'varying'
    int varying[count];
    cilk_for (int i = 0; i < 2; i++)
        varying[1] = i;
    // CHECK: race on an object on the stack, allocated at {{.*}}found.c:[[@LINE+1]] in stack
    int *scratch = alloca(sizeof *scratch);
    cilk_for (int i = 0; i < 2; i++)
        *scratch = i;
    // CHECK: race on an object on the stack, allocated at {{.*}}found.c:[[@LINE+1]] in stack
    int *literal = &(int){0};
    cilk_for (int i = 0; i < 2; i++)
        *literal = i;
}

static void heap(void)
{
    // CHECK: race on byte 7 of a block of 100 bytes, allocated at {{.*}}found.c:[[@LINE+1]] in heap
    char *bytes = malloc(100);
    cilk_for (int i = 0; i < 2; i++)
        memcpy(bytes + 7 * i, "overlaps", 8);
    // CHECK: race on byte 30 of a block of 100 bytes
    cilk_for (int i = 0; i < 2; i++)
        __builtin_memset(bytes + 20 + 10 * i, i, 11);
    // CHECK: race on a block of 4 bytes
    int *unseen = malloc(sizeof *unseen);
    cilk_for (int i = 0; i < 2; i++)
        *unseen = i;
    // CHECK: race on {{.*}}a block of 100 bytes
    // CHECK: write at {{.*}}found.c:[[@LINE+4]] in heap
    cilk_spawn {
        sink = bytes[50];
    }
    free(bytes);
}

static void formats(void)
{
    // CHECK: race on 'scanned'
    // CHECK: race on 'end'
    // CHECK: race on 'exponent'
    // CHECK: race on {{.*}}'name'
    short scanned;
    char *end, name[] = "a";
    int exponent;
    cilk_for (int i = 0; i < 2; i++) {
        char word[8], line[64];
        sscanf("]% 1 2", "%7[]%] %*d %hd", word, &scanned);
        sink = strtol("1", &end, 10);
        sink = (long)frexp(i, &exponent);
        if (i)
            snprintf(line, sizeof line, "%% %*.1f %Lg %s", 3, 1.0, 2.0L, name);
        else
            name[0] = 'b';
    }
}

static void plain_c_and_libraries(void)
{
    // CHECK: race on {{.*}}'returned'
    // CHECK: race on {{.*}}'copied'
    // CHECK: race on 'seed'
    int returned[8], copied[3];
    unsigned seed = 1;
    cilk_for (int i = 0; i < 2; i++) {
        assign_result(returned, i);
        copy_builtin(copied);
        sink = rand_r(&seed);
    }
}

static void locks(void)
{
    static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    int under_two = 0, under_parents = 0, under_shared = 0, half_atomic = 0;
    // CHECK: race on 'under_two'
    cilk_for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&mutexes[i]);
        under_two++;
        pthread_mutex_unlock(&mutexes[i]);
    }
    // CHECK: race on 'under_parents'
    cilk_spawn {
        pthread_mutex_lock(mutexes);
        cilk_for (int i = 0; i < 2; i++)
            under_parents++;
        pthread_mutex_unlock(mutexes);
    }
    // CHECK: race on 'under_shared'
    cilk_for (int i = 0; i < 2; i++) {
        pthread_rwlock_rdlock(&shared);
        under_shared++;
        pthread_rwlock_unlock(&shared);
    }
    // CHECK: race on 'half_atomic'
    cilk_spawn {
        __sync_fetch_and_add(&half_atomic, 1);
    }
    sink = half_atomic;
}

// CHECK: race on 'in_thread'
static void *run_thread(void *unused)
{
    int in_thread = 0;
    cilk_for (int i = 0; i < 2; i++)
        in_thread += i;
    return unused;
}

static void zero(void *view)
{
    *(long *)view = 0;
}

static void add(void *left, void *right)
{
    *(long *)left += *(long *)right;
}

// CHECK: race on 'beside_reducer'
static void reducer(void)
{
    long cilk_reducer(zero, add) sum = 0;
    long beside_reducer = 0;
    cilk_for (int i = 0; i < 3; i++) {
        sum += i;
        beside_reducer += i;
    }
}

__attribute__((noinline)) static void tally(long *count)
{
    ++*count;
}

// The same instructions meet first behind a view, and then elsewhere.
static void beside_view(void)
{
    long *cilk_reducer(zero, add) behind = calloc(1, sizeof(long));
    // CHECK: race on a block of 8 bytes, allocated at {{.*}}found.c:[[@LINE+1]] in
    long *beside = calloc(1, sizeof(long));
    cilk_for (int i = 0; i < 3; i++) {
        tally(behind);
        tally(beside + __cilkrts_get_worker_number());
    }
}

// CHECK: clunk: what is indexed by worker number
// CHECK: clunk: found 28 determinacy races
int main(int argc, char **argv)
{
    chain();
    registers(argc);
    records();
    stack(argc + 3);
    heap();
    formats();
    plain_c_and_libraries();
    locks();
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    reducer();
    beside_view();
    puts("finished");
    return 0;
}
