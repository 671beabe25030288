// Views are as aligned as their reducer's type, in a loop of a driver and beneath a recursion.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    _Alignas(128) long sum;
    long askew;
} Line;

static void clear(void *view)
{
    *(Line *)view = (Line){0, (uintptr_t)view % 128 != 0};
}

static void merge(void *left, void *right)
{
    ((Line *)left)->sum += ((Line *)right)->sum;
    ((Line *)left)->askew += ((Line *)right)->askew;
}

static long triangle(int rows)
{
    if (!rows)
        return 0;
    long above = cilk_spawn triangle(rows - 1);
    Line cilk_reducer(clear, merge) total = {0, 0};
    cilk_for (int i = 0; i < rows; i++)
        total.askew += (uintptr_t)&total % 128 != 0;
    cilk_sync;
    return above + total.askew;
}

int main(void)
{
    Line cilk_reducer(clear, merge) total = {0, 0};
    cilk_for (int i = 0; i < 10000; i++) {
        total.sum += i;
        total.askew += (uintptr_t)&total % 128 != 0;
    }
    printf("%ld %ld %ld\n", total.sum, total.askew, triangle(40));
}
