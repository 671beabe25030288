#include "shared.h"

#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

// These names are also used by weights.c and odd.cilk.
static long bias = 1000;
static long helper(long value) { return value + bias; }

long even(int depth)
{
    if (depth == 0)
        return helper(weigh(1)) + weights[2];
    long left = cilk_spawn odd(depth - 1);
    long right = odd(depth - 1);
    cilk_sync;
    return left + right;
}

int main(void)
{
    bias++;
    weights[1] = 7;
    long tree = cilk_spawn even(6);
    Tally counted = cilk_spawn tally((Tally){5, 0}, 4);
    cilk_sync;
    printf("tree %ld, tally %ld %d\n", tree, counted.sum, counted.count);

    Step *step = choose_step(0);
    cilk_for (int i = 0; i < 64; i++)
        visits[i] = step(i) + choose_step(i % 2)(i) + add_all(3, i, 2, 3) + weigh(3) + rand();
    printf("visits %ld %ld, marked %ld\n", visits[10], visits[63], host_count());
    return 0;
}
