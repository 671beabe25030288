/* Each thread keeps one stripe. The build defines STEPS, to match either Cilk program. */
#include "../common/grids.h"

static unsigned long run(int side)
{
#pragma omp parallel
    for (int step = 0; step < STEPS; step++) {
        const double *from = step % 2 ? spare : grid;
        double *to = step % 2 ? grid : spare;
#pragma omp for schedule(static)
        for (int y = 1; y < side - 1; y++)
            for (int x = 1; x < side - 1; x++)
                to[(long)y * side + x] = diffused(from, side, y, x);
    }
    return bits_of(grid[side / 2 * side + side / 2]);
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_grids, run, hash_grid);
}
