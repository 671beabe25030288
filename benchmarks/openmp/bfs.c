/* The scans and packs are static loops. The frontier is scheduled dynamically, and a hub's edges
   become tasks, which the threads take at the loop's barrier. */
#define APPLICATION "../applications/bfs.c"
#include "application.h"

enum { HUB_DEGREE = 8192 };

static long block_end(long block, long n)
{
    return (block + 1) * BLOCK < n ? (block + 1) * BLOCK : n;
}

static long parallel_scan(long *a, long n)
{
    long blocks = (n + BLOCK - 1) / BLOCK;

    if (blocks <= 2)
        return scan(a, n);
    long *sums = malloc(blocks * sizeof(long));
#pragma omp parallel for schedule(static)
    for (long b = 0; b < blocks; b++) {
        long sum = 0;
        for (long i = b * BLOCK, end = block_end(b, n); i < end; i++)
            sum += a[i];
        sums[b] = sum;
    }
    long total = parallel_scan(sums, blocks);
#pragma omp parallel for schedule(static)
    for (long b = 0; b < blocks; b++) {
        long sum = sums[b];
        for (long i = b * BLOCK, end = block_end(b, n); i < end; i++) {
            long x = a[i];
            a[i] = sum;
            sum += x;
        }
    }
    free(sums);
    return total;
}

static long parallel_pack(const int *in, long n, int *out)
{
    long blocks = (n + BLOCK - 1) / BLOCK;

    if (blocks <= 2)
        return pack(in, n, out);
    long *counts = malloc(blocks * sizeof(long));
#pragma omp parallel for schedule(static)
    for (long b = 0; b < blocks; b++) {
        long count = 0;
        for (long i = b * BLOCK, end = block_end(b, n); i < end; i++)
            count += in[i] >= 0;
        counts[b] = count;
    }
    long total = parallel_scan(counts, blocks);
#pragma omp parallel for schedule(dynamic, 8)
    for (long b = 0; b < blocks; b++) {
        long k = counts[b];
        for (long i = b * BLOCK, end = block_end(b, n); i < end; i++)
            if (in[i] >= 0)
                out[k++] = in[i];
    }
    free(counts);
    return total;
}

static void visit_neighbours(const graph *g, int u, int *depth, int level, int *out)
{
    const int *neighbours = g->edges + g->offsets[u];
    long degree = g->offsets[u + 1] - g->offsets[u];

    if (degree < HUB_DEGREE) {
        for (long j = 0; j < degree; j++)
            out[j] = visit(depth, neighbours[j], level);
    } else {
#pragma omp taskloop nogroup grainsize(HUB_DEGREE / 2)
        for (long j = 0; j < degree; j++)
            out[j] = visit(depth, neighbours[j], level);
    }
}

static int parallel_bfs(const graph *g, int source, int *depth, int *frontier, long *starts,
                        int *found)
{
    int n = g->n, level = 0;

#pragma omp parallel for schedule(static)
    for (int v = 0; v < n; v++)
        depth[v] = -1;
    depth[source] = 0;
    frontier[0] = source;
    for (long size = 1; size > 0;) {
        level++;
#pragma omp parallel for schedule(static) if (size > 256)
        for (long i = 0; i < size; i++)
            starts[i] = g->offsets[frontier[i] + 1] - g->offsets[frontier[i]];
        long total = parallel_scan(starts, size);
        long chunk = 1 + size / (64 * omp_get_max_threads());
#pragma omp parallel for schedule(dynamic, chunk) if (total > 256)
        for (long i = 0; i < size; i++)
            visit_neighbours(g, frontier[i], depth, level, found + starts[i]);
        size = parallel_pack(found, total, frontier);
    }
    return level;
}

int main(int argc, char **argv)
{
    graph g = rmat(arg(argc, argv, 1, 12), 16);
    int sources = arg(argc, argv, 2, 4), levels = 0;
    size_t depths_size = (size_t)sources * g.n * sizeof(int);
    int *depths = malloc(depths_size);
    int *frontier = malloc(g.n * sizeof(int)), *found = malloc(g.m * sizeof(int));
    long *starts = malloc(g.n * sizeof(long));

    for (int r = repeats(); r > 0; r--) {
        double start = now_ms();
        levels = 0;
        for (int s = 0; s < sources; s++)
            levels += parallel_bfs(&g, g.edges[hash64(s) % g.m], depths + (size_t)s * g.n, frontier,
                                   starts, found);
        report(start);
    }
    printf("bfs levels %d checksum %016llx\n", levels, checksum(depths, depths_size));
    return 0;
}
