/* All threads walk the recursion of `lu` together. The independent halves beneath it become loops,
   over strips for the solves and over tiles for the Schur complement, so nobody waits in a task.
   Each element still gets its updates in the order of the pivots, and so the same bits. */
#define APPLICATION "../applications/lu.c"
#include "application.h"

enum { CUT_OFF = 2 * BASE, LARGEST_TILE = 4 * BASE, TILES_PER_THREAD = 8 };

static int min(int a, int b)
{
    return a < b ? a : b;
}

/* The n x n corner of A is factored, and `rest` rows and columns lie beyond it. */
static void share_solves(double *A, int n, int rest, long ld)
{
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < rest; i += BASE)
        upper_solve(A + (n + i) * ld, A, min(BASE, rest - i), n, ld);
#pragma omp for schedule(dynamic)
    for (int j = 0; j < rest; j += BASE)
        lower_solve(A + n + j, A, n, min(BASE, rest - j), ld);
}

/* C -= A B, where C is n x n and A is n x k. */
static void share_schur(double *C, const double *A, const double *B, int n, int k, long ld)
{
    int tile = LARGEST_TILE;

    while (tile > BASE && (n / tile) * (n / tile) < TILES_PER_THREAD * omp_get_num_threads())
        tile /= 2;
    /* Down the columns, because tiles side by side share cache lines. */
#pragma omp for schedule(dynamic) collapse(2)
    for (int j = 0; j < n; j += tile)
        for (int i = 0; i < n; i += tile)
            schur(C + i * ld + j, A + i * ld, B + j, min(tile, n - i), min(tile, n - j), k, ld);
}

static void share_lu(double *A, int n, long ld)
{
    if (n <= CUT_OFF) {
#pragma omp single
        lu(A, n, ld);
        return;
    }
    int h = n / 2;
    share_lu(A, h, ld);
    share_solves(A, h, n - h, ld);
    share_schur(A + h * ld + h, A + h * ld, A + h, n - h, h, ld);
    share_lu(A + h * ld + h, n - h, ld);
}

int main(int argc, char **argv)
{
    int n = arg(argc, argv, 1, 256);
    long ld = n + 8;
    double *A = calloc(n * ld, sizeof(double));

    for (int r = repeats(); r > 0; r--) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                A[i * ld + j] = unit((long)i * n + j) - 0.5 + (i == j ? n : 0);
        double start = now_ms();
#pragma omp parallel
        share_lu(A, n, ld);
        report(start);
    }
    printf("lu last pivot %.9f checksum %016llx\n", A[(n - 1) * ld + n - 1],
           checksum(A, n * ld * sizeof(double)));
    return 0;
}
