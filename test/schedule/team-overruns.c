// When one member of a team overruns, all still come to the same barriers.
// REQUIRES: thorough, oclgrind
// RUN: %clunkcc -Werror=host-only %s -o %t && %clunkcc --serial %s -o %t.serial
// RUN: %t.serial > %t.expected
// RUN: env CLUNK_DEVICE=gpu CLUNK_MAX_MEMORY=1M CLUNK_TUNE=loop_group=8,width=4,overtime=5000 \
// RUN:   CLUNK_TRACE=%t.json oclgrind %t 2> %t.log | diff - %t.expected
// RUN: grep "preemptible round" %t.json && not grep divergence %t.log
#include <cilk/cilk.h>
#include <stdio.h>

static unsigned cells[128];
static long steps = 1000;

static unsigned stir(unsigned x, long count)
{
    for (long k = 0; k < count; k++)
        x = x * 1664525 + 1013904223;
    return x;
}

#define EIGHT_TIMES(code) code code code code code code code code

// Too large to inline, so the leader calls it alone.
static void lead(unsigned *cell)
{
    EIGHT_TIMES(EIGHT_TIMES(if (*cell % 3 == 1) *cell += 7; else *cell ^= *cell >> 3;))
    *cell = stir(*cell, 4 * steps);
}

int main(void)
{
    cilk_for (int row = 0; row < 2; row++) {
        lead(&cells[row * 64]);
        cilk_for (int column = 1; column < 64; column++)
            cells[row * 64 + column] = column + cells[row * 64];
    }
    // One member has spent more than the others when they all come to a loop.
    cilk_for (int row = 0; row < 2; row++) {
        cilk_for (int column = 0; column < 64; column++)
            cells[row * 64 + column] = stir(cells[row * 64 + column], column == 9 ? steps : 1);
        unsigned key = stir(row, steps / 2);
        cilk_for (int column = 0; column < 64; column++)
            cells[row * 64 + column] ^= key;
    }
    unsigned digest = 0;
    for (int i = 0; i < 128; i++)
        digest = 31 * digest + cells[i];
    printf("%u\n", digest);
    return 0;
}
