// Heat spreads through a plate, of which each MPI rank has a band of rows. Build and run it with
//
//   OMPI_CC=clunkcc mpicc -O2 heat-mpi.c -o heat
//   mpirun -n 2 --bind-to none ./heat
//
// On a GPU the bands stay there from step to step, and only the rows at their edges cross.
#include <cilk/cilk.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 512, HEIGHT = 1024, STEPS = 40 };

// A band has a halo: a copy of the row above it, and of the row below it.
typedef double Row[WIDTH];

static void relax(Row *next, Row *band, int first, int last)
{
    cilk_for(int y = first; y <= last; y++) for (int x = 1; x < WIDTH - 1; x++) next[y][x] =
        (band[y - 1][x] + band[y + 1][x] + band[y][x - 1] + band[y][x + 1]) / 4;
}

// The inner rows need no halo, so they go ahead while the messages are under way.
static void step(Row *next, Row *band, int rows, int above, int below)
{
    MPI_Request requests[4];
    MPI_Irecv(band[0], WIDTH, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(band[rows + 1], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(band[1], WIDTH, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(band[rows], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    relax(next, band, 2, rows - 1);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    relax(next, band, 1, 1);
    relax(next, band, rows, rows);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    int top = HEIGHT * rank / ranks, rows = HEIGHT * (rank + 1) / ranks - top;

    Row *band = calloc(rows + 2, sizeof(Row)), *next = calloc(rows + 2, sizeof(Row));
    if (!band || !next)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    for (int y = 1; y <= rows; y++)
        for (int x = 1; x < WIDTH - 1; x++)
            band[y][x] = (top + y) * x % 101;

    for (int t = 0; t < STEPS; t += 2) {
        step(next, band, rows, above, below);
        step(band, next, rows, above, below);
    }

    // Integers add up to the same however many ranks there are.
    long heat = 0, total = 0;
    for (int y = 1; y <= rows; y++)
        for (int x = 0; x < WIDTH; x++)
            heat += (long)(band[y][x] * 1e6);
    MPI_Reduce(&heat, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("heat: %ld\n", total);
    free(band);
    free(next);
    return MPI_Finalize();
}
