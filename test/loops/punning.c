// A pointer that a loop rewrites as numbers is loaded anew, where C or an option allows that.
// RUN: %unoptimised %compare %s
// RUN: %unoptimised %compare %s -DCAST -fno-strict-aliasing
// RUN: %unoptimised %compare %s -DCAST -DALIASES=may_alias
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>

#ifdef CAST
typedef struct { int *pointer; } Cell;
#ifndef ALIASES
#define ALIASES
#endif
typedef uint32_t __attribute__((ALIASES)) Half;
#define HALF(cell, which) ((Half *)&(cell))[which]
#else
typedef union { int *pointer; uint32_t halves[2]; } Cell;
#define HALF(cell, which) (cell).halves[which]
#endif

static int numbers[] = {1, 2, 3, 4}, sums[3];

static void add_up(Cell *written, const Cell *read, const Cell *sources)
{
    cilk_for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++) {
            HALF(written[i], 0) = HALF(sources[j], 0);
            HALF(written[i], 1) = HALF(sources[j], 1);
            sums[i] += *read[i].pointer * (i + 1);
        }
}

int main(void)
{
    Cell cells[] = {{numbers}, {numbers}, {numbers}};
    Cell sources[] = {{numbers}, {numbers + 1}, {numbers + 2}, {numbers + 3}};
    add_up(cells, cells, sources);
    printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
