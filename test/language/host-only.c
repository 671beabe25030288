// What a device cannot run stays on the host, and the warning leads to the cause.
// RUN: %clunkcc -fsyntax-only %s 2>&1 | FileCheck %s
#include <cilk/cilk.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

// These are another file's, whatever the C library or the compiler has of the same name.
int parity(unsigned number), random(int limit);
void trap(void);

// This is the C library's.
double cbrt(double);

static int read_one(void)
{
    return getchar();
}

// The lock keeps `own` and `*shared` equal, which a copy of `own` would not be.
// CHECK: [[@LINE+2]]:5: warning: 'in_step' runs only on the host
// CHECK: note: this block would read a copy of 'own' while its parent changes it
int in_step(pthread_mutex_t *lock, int *shared, int depth)
{
    int own = *shared, gap;
    cilk_spawn {
        pthread_mutex_lock(lock);
        gap = *shared - own;
        pthread_mutex_unlock(lock);
    }
    pthread_mutex_lock(lock);
    own = ++*shared;
    pthread_mutex_unlock(lock);
    cilk_sync;
    return depth ? gap + in_step(lock, shared, depth - 1) : gap;
}

// CHECK-NOT: 'each_its_own'
void each_its_own(_Atomic int *sum, int depth)
{
    for (int i = 0; i < 4; i++) {
        int term = i * depth;
        cilk_spawn { *sum += term; }
        ++*sum;
    }
    if (depth)
        each_its_own(sum, depth - 1);
}

void loops(int *out, long double *wide, int *_Atomic *cursor, jmp_buf escape)
{
    // CHECK: [[@LINE+4]]:5: warning: this cilk_for runs only on the host
    // CHECK: note: it calls 'read_one' here
    // CHECK: note: '{{getc|getchar}}' is not defined in this file or on the device
    // CHECK: [[@LINE+3]]:5: warning
    cilk_for (int i = 0; i < 9; i++)
        out[i] = read_one();
    cilk_for (int i = 0; i < 9; i++)
        out[i] = parity((unsigned)i);
    // CHECK: note: 'parity' is not defined
    // CHECK: note: 'random' is not defined
    cilk_for (int i = 0; i < 9; i++)
        out[i] = random(i);
    // CHECK: note: 'trap' is not defined
    cilk_for (int i = 0; i < 9; i++)
        trap();
    // CHECK-NOT: not defined
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (int)cbrt(i);

    // CHECK: [[@LINE+2]]:18: note: a device cannot know what 'printf' returns
    cilk_for (int i = 0; i < 9; i++)
        out[i] = printf("%d", i);

    // CHECK: note: a device has no type 'long double'
    cilk_for (int i = 0; i < 9; i++)
        wide[i] = i;

    // CHECK: note: host compilers disagree on this pointer's stride
    cilk_for (int i = 0; i < 9; i++)
        atomic_fetch_add(cursor, 1);

    // CHECK: note: a device cannot format a float into a string
    cilk_for (int i = 0; i < 9; i++)
        sprintf((char *)out, "%f", 0.5 * i);

    // CHECK: note: host compilers disagree on how complex division rounds
    cilk_for (int i = 0; i < 9; i++)
        out[i] = 1 / (double _Complex)i;

    // CHECK: note: 'longjmp' is not defined
    cilk_for (int i = 0; i < 9; i++)
        longjmp(escape, 1);

    // CHECK: note: the limit of this cilk_for depends on its variable
    cilk_for (int i = 0; i < 9 - i; i++)
        out[i] = i;
    // CHECK-NOT: the limit
    // CHECK: note: the stride of this cilk_for depends on its variable
    cilk_for (int i = 1; i < 9 * (int)sizeof i; i += i)
        out[i] = i;
    // CHECK: note: this cilk_for steps away from its limit
    cilk_for (unsigned i = 8; i < 9; i--)
        out[i] = 1;

    struct { unsigned long key : 40; } entry = {5};
    // CHECK-NOT: warning
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (unsigned long)entry.key << 8 > entry.key * 3ul + (entry.key >> i & ~1) / 2;
    // CHECK: [[@LINE+2]]:5: warning
    // CHECK: note: host compilers disagree on the width of this result
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (entry.key | 1) << 8 > 0;
    // CHECK: note: host compilers disagree on the width of this result
    cilk_for (int i = 0; i < 9; i++)
        out[i] = entry.key == -1;
    // CHECK: [[@LINE+2]]:{{.*}} note: host compilers disagree on the width of this result
    cilk_for (int i = 0; i < 9; i++)
        out[i] = entry.key % (i - 9);

    struct { unsigned narrow : 4; } counters[9] = {0};
    // CHECK-NOT: warning
    cilk_for (int i = 0; i < 9; i++)
        out[i] += counters[i].narrow++ < 5 ? ++counters[i].narrow - 5 : 7u + counters[i].narrow++;
    // CHECK: [[@LINE+2]]:5: warning
    // CHECK: note: host compilers disagree on the width of this result
    cilk_for (int i = 0; i < 9; i++)
        out[i] = counters[i].narrow++ - 5 < 0;
    // CHECK: [[@LINE+2]]:{{.*}} note: host compilers disagree on the width of this result
    cilk_for (int i = 0; i < 9; i++)
        out[i] /= ({ counters[i].narrow; });
    // CHECK: note: host compilers disagree on the type of this bit-field
    cilk_for (int i = 0; i < 9; i++)
        out[i] = _Generic(counters[i].narrow, unsigned: 1, default: 2);
    // CHECK: note: host compilers disagree on the type of this bit-field
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (__typeof__(counters[i].narrow++))17;

    struct Pair { int a, b; } pair = {1, 2};
    // CHECK: note: host compilers disagree on what is left of an initializer
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (struct Pair[]){[0] = pair, [0].b = 9}[0].a;
    // CHECK: note: host compilers disagree on a range whose braces are left out
    cilk_for (int i = 0; i < 9; i++)
        out[i] = (struct Pair[2]){[0 ... 1] = i, 5}[0].b;
    // CHECK: note: this initializer is overridden, so its side effects may not happen
    cilk_for (int i = 0; i < 9; i++)
        pair = (struct Pair){.a = out[i]++, .a = 2};
}

void repeat(const char *format, va_list list)
{
    // CHECK: [[@LINE+2]]:5: warning
    // CHECK: note: a device cannot read a va_list that the host has started
    cilk_for (int i = 0; i < 1; i++)
        vprintf(format, list);
}

static int count_down(int *left)
{
    return --*left;
}

void headers(int *out, int n, const char *text)
{
    // CHECK-NOT: warning
    cilk_for (size_t i = 0; i < ({ size_t length = strlen(text); length < 9 ? length : 9; }); i++)
        out[i] = 1;
    // CHECK: [[@LINE+2]]:5: warning
    // CHECK: note: the limit or stride of this cilk_for has a side effect
    cilk_for (int i = 0; i < n--; i++)
        out[i] = 1;
    // CHECK: note: the limit or stride of this cilk_for has a side effect
    cilk_for (int i = 0, step = 1; i < 9; i += step++)
        out[i] = 1;
    // CHECK: note: the limit or stride of this cilk_for calls a function that may have a side effect
    cilk_for (int i = 0; i < count_down(&n); i++)
        out[i] = 1;
}

int original;
extern int other_name __attribute__((alias("original")));

void aliases(int *out)
{
    // CHECK: note: 'other_name' is an alias of another variable
    cilk_for (int i = 0; i < 1; i++) {
        original = 6;
        out[i] = other_name;
    }
}
