/* Heat diffusion on SIZE by SIZE points, by nested cilk_for under a loop on the host. */
#include "../common/grids.h"
#include <cilk/cilk.h>

static unsigned long run(int side)
{
    double *from = grid, *to = spare;

    for (int step = 0; step < HEAT_STEPS; step++) {
        cilk_for (int y = 1; y < side - 1; y++)
            cilk_for (int x = 1; x < side - 1; x++)
                to[(long)y * side + x] = diffused(from, side, y, x);
        double *newest = to;
        to = from;
        from = newest;
    }
    return bits_of(grid[side / 2 * side + side / 2]);
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_grids, run, hash_grid);
}
