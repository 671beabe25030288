// What the host's threads could get wrong about a reducer is refused.
// RUN: not %clunkcc -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:
#include <cilk/cilk.h>

void zero(void *view), add(void *left, void *right), work(void), update(long *), show(const long *);
typedef long cilk_reducer(zero, add) Sum;
typedef struct {
    Sum sum;
} Holder;

// CHECK-DAG: :[[@LINE+1]]:8: error: the view of a reducer cannot be or contain another reducer
Holder cilk_reducer(zero, add) nested;
// CHECK-DAG: :[[@LINE+1]]:1: error: cilk_reducer must follow the type of the view
cilk_reducer(zero, add) long misplaced;

// CHECK-DAG: :[[@LINE+1]]:19: error: a reducer's callback must name a function
long cilk_reducer(zer0, add) misspelt;
// CHECK-DAG: :[[@LINE+1]]:6: error: cilk_reducer takes an identity function and a reduce function
long cilk_reducer(zero) lonely;

void uses(Sum *sums)
{
    misspelt = lonely;
    show(sums);
    update((long *)sums);
    // CHECK-DAG: :[[@LINE+1]]:12: error: this converts a pointer to a reducer into a plain pointer
    update(sums);
    // CHECK-DAG: :[[@LINE+1]]:23: error: a reducer cannot live in a compound literal
    Holder *holder = &(Holder){0};
    struct {
        Sum *reducer;
        long *view;
        // CHECK-DAG: :[[@LINE+1]]:15: error: cannot tell whether this is the address of the reducer
    } both = {&holder->sum, .view = &holder->sum};
    // CHECK-DAG: :[[@LINE+1]]:14: error: declare this reducer before the loop
    for (Sum i = 0;;)
        cilk_spawn work();
}

long jumps(int way)
{
    switch (way) {
        Sum skipped;
    default:
        // CHECK-DAG: :[[@LINE+1]]:9: error: a jump may reach this use of a reducer without passing
        skipped = 1;
        return skipped;
    }
}
