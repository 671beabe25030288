/* Two square grids of temperatures with fixed edges. An even number of steps ends in `grid`. */
#pragma once

#include "../timing.h"

enum { HEAT_STEPS = 1000, STRIPE_STEPS = 100 };

static double *grid, *spare;

static void make_grids(int side)
{
    size_t cells = (size_t)side * side;

    grid = resize(grid, cells * sizeof *grid);
    spare = resize(spare, cells * sizeof *spare);
    for (size_t i = 0; i < cells; i++)
        grid[i] = spare[i] = i % 41;
}

static inline double diffused(const double *from, int side, int y, int x)
{
    long at = (long)y * side + x;
    return 0.6 * from[at] + 0.1 * (from[at - side] + from[at + side] + from[at - 1] + from[at + 1]);
}

static unsigned long hash_grid(int side)
{
    return hash_of(grid, sizeof *grid * side * side);
}
