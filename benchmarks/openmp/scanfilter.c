/* Each thread sweeps one subtree of the scan up and down, over the stretch that it also flags and
   filters. A short sum of the threads' totals stands for the top of the tree. */
#define APPLICATION "../applications/scanfilter.c"
#include "application.h"

static int parallel_scan(const int *a, int *out, long n)
{
    long blocks = (n + LEAF - 1) / LEAF;
    int pieces = blocks < omp_get_max_threads() ? blocks : omp_get_max_threads();
    int *tree = malloc(blocks * sizeof(int)), before[pieces + 1];

    before[0] = 0;
#pragma omp parallel for schedule(static)
    for (int p = 0; p < pieces; p++)
        before[p + 1] = upsweep(a, n, tree, blocks * p / pieces, blocks * (p + 1) / pieces);
    for (int p = 0; p < pieces; p++)
        before[p + 1] += before[p];
#pragma omp parallel for schedule(static)
    for (int p = 0; p < pieces; p++)
        downsweep(a, out, n, tree, blocks * p / pieces, blocks * (p + 1) / pieces, before[p]);
    free(tree);
    return before[pieces];
}

static int parallel_filter_below(const uint32_t *in, uint32_t *out, long n, uint32_t limit,
                                 int *flags, int *places)
{
#pragma omp parallel for simd schedule(static)
    for (long i = 0; i < n; i++)
        flags[i] = in[i] < limit;
    int kept = parallel_scan(flags, places, n);
#pragma omp parallel for schedule(static)
    for (long i = 0; i < n; i++)
        if (flags[i])
            out[places[i]] = in[i];
    return kept;
}

int main(int argc, char **argv)
{
    long n = arg(argc, argv, 1, 100000), total = 0;
    int queries = arg(argc, argv, 2, 4), kept = 0;
    uint32_t *in = malloc(n * sizeof(uint32_t)), *out = calloc(n, sizeof(uint32_t));
    int *flags = calloc(n, sizeof(int)), *places = calloc(n, sizeof(int));

    for (long i = 0; i < n; i++)
        in[i] = hash64(i);
    for (int r = repeats(); r > 0; r--) {
        double start = now_ms();
        total = 0;
        for (int q = 1; q <= queries; q++) {
            kept = parallel_filter_below(in, out, n, UINT32_MAX / (queries + 1) * q, flags, places);
            total += kept;
        }
        report(start);
    }
    printf("scanfilter kept %ld checksum %016llx\n", total, checksum(out, kept * sizeof(uint32_t)));
    return 0;
}
