/* The degrees are skewed, so the gather is scheduled dynamically. */
#define APPLICATION "../applications/pagerank.c"
#include "application.h"
#include "halving.h"

static double *parallel_pagerank(const graph *g, int max_iterations, double *error)
{
    int n = g->n;
    double *rank = malloc(n * sizeof(double)), *next = malloc(n * sizeof(double));
    double *share = malloc(n * sizeof(double));

#pragma omp parallel for schedule(static)
    for (int v = 0; v < n; v++)
        rank[v] = 1.0 / n;
    for (int iteration = 0; iteration < max_iterations; iteration++) {
#pragma omp parallel for schedule(static)
        for (int v = 0; v < n; v++) {
            long degree = g->offsets[v + 1] - g->offsets[v];
            share[v] = degree ? rank[v] / degree : 0;
        }
#pragma omp parallel for schedule(dynamic, 512)
        for (int v = 0; v < n; v++) {
            double sum = 0;
            for (long e = g->offsets[v]; e < g->offsets[v + 1]; e++)
                sum += share[g->edges[e]];
            next[v] = (1 - DAMPING) / n + DAMPING * sum;
        }
        *error = sum_by_halves(l1_distance, 2048, rank, next, n);
        double *previous = rank;
        rank = next;
        next = previous;
        if (*error < 1e-15)
            break;
    }
    free(next);
    free(share);
    return rank;
}

int main(int argc, char **argv)
{
    graph g = rmat(arg(argc, argv, 1, 12), 16);
    int iterations = arg(argc, argv, 2, 20);
    double *rank = NULL, error = 0;

    for (int r = repeats(); r > 0; r--) {
        free(rank);
        double start = now_ms();
        rank = parallel_pagerank(&g, iterations, &error);
        report(start);
    }
    printf("pagerank error %.6e checksum %016llx\n", error, checksum(rank, g.n * sizeof(double)));
    return 0;
}
