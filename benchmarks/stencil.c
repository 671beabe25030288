/* Four steps of heat diffusion on a square grid, by nested cilk_for under a loop on the host. */
#include "timing.h"
#include <cilk/cilk.h>

static double *old, *next;

static void prepare(int side)
{
    size_t cells = (size_t)side * side;

    old = realloc(old, cells * sizeof *old);
    next = realloc(next, cells * sizeof *next);
    if (!old || !next)
        exit(1);
    for (size_t i = 0; i < cells; i++)
        old[i] = next[i] = i % 41;
}

static void step(const double *from, double *to, int side)
{
    cilk_for (int y = 1; y < side - 1; y++)
        cilk_for (int x = 1; x < side - 1; x++) {
            long at = (long)y * side + x;
            to[at] = 0.6 * from[at] + 0.1 * (from[at - side] + from[at + side] + from[at - 1] + from[at + 1]);
        }
}

static unsigned long run(int side)
{
    for (int pair = 0; pair < 2; pair++) {
        step(old, next, side);
        step(next, old, side);
    }
    return (unsigned long)(1e15 * old[(long)side * side / 2 + side / 2]);
}

int main(int argc, char **argv)
{
    return measure(argc, argv, prepare, run);
}
