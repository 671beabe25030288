// Pointers to reducers, on the threads and on a device.
// RUN: %compare %one_memory %s -Wall -Werror | FileCheck %s
// RUN: %clunkcc -fsanitize=cilk %s -o %t && %t | FileCheck %s
// RUN: %clunkcc -fsyntax-only --explain %s | FileCheck %s --check-prefix=KERNELS
// RUN: %if thorough %{ %clunkcc %s -o %t && %steals %run %t | FileCheck %s %}
// RUN: %clunkcc -fsyntax-only -DHOST_ONLY %s 2>&1 | FileCheck %s --check-prefix=HOST
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

// A polynomial hash, which tells any change in the order of the updates.
typedef struct {
    unsigned value, scale;
} Hash;

static void empty(void *view) { *(Hash *)view = (Hash){0, 1}; }
static void append(void *left, void *right)
{
    Hash *a = left, *b = right;
    *a = (Hash){a->value * b->scale + b->value, a->scale * b->scale};
}
static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }

typedef Hash cilk_reducer(empty, append) Trail;
typedef struct {
    Trail *trails[2];
} Context;

static Trail global = {0, 1};
static long cilk_reducer(zero, add) total, cilk_reducer(zero, add) *const alias = &total;

static void note(Trail *trail, unsigned n)
{
    trail->value = trail->value * 31 + n;
    (*trail).scale *= 31;
}

static void walk(const Context *context, unsigned low, unsigned high)
{
    if (high - low == 1) {
        note(context->trails[low % 3 == 0], low);
        total += low;
        *alias += 1;
        return;
    }
    Trail own = {0, 1};
    cilk_spawn note(&own, low);
    cilk_spawn walk(context, low, (low + high) / 2);
    walk(context, (low + high) / 2, high);
    note(__builtin_addressof(own), high);
    cilk_sync;
    total += own.value;
}

static void note_both(Trail *first, Trail *second)
{
    cilk_for (int i = 0; i < 500; i++) {
        note(first, i);
        note(second, 7);
    }
}

static void note_if(int is_wanted, Trail *trail, long cilk_reducer(zero, add) *count)
{
    cilk_for (int i = 0; i < 500; i++)
        if (is_wanted && i % 7 == 6) {
            note(trail, i);
            count[0]++;
        }
}
// KERNELS: two of its pointers may lead to one reducer
// KERNELS-NOT: its pointers

#ifdef HOST_ONLY
long in_heap(int n)
{
    if (n == 0)
        return 0;
    long cilk_reducer(zero, add) *sum = calloc(1, sizeof(long));
    long rest = cilk_spawn in_heap(n - 1);
    *sum += n;
    cilk_sync;
    return rest + *sum;
}
// HOST: warning: 'in_heap' runs only on the host
// HOST: note: this uses the heap, and a pointer to a reducer

static void add_trails(void *left, void *right) { note(left, ((Hash *)right)->value); }
Hash cilk_reducer(empty, add_trails) odd;
void use_odd(void) { cilk_for (int i = 0; i < 9; i++) odd.value++; }
// HOST: warning: this cilk_for runs only on the host
// HOST: note: on a device, a reducer's callback cannot use a pointer to a reducer
#endif

int main(void)
{
    Trail local = {0, 1};
    walk(&(Context){{&global, &local}}, 0, 300);
    printf("%u %u %ld\n", global.value, local.value, total);
    // CHECK: 2053832612 176778390 1445078
    note_both(&local, &local);
    note_both(&local, &global);
    printf("%u %u\n", global.value, local.value);
    // CHECK: 4282062948 208225838
    long cilk_reducer(zero, add) count = 5;
    note_if(0, NULL, NULL);
    note_if(1, &local, &count);
    printf("%u %ld\n", local.value, count);
    // CHECK: 2377958253 76
}
