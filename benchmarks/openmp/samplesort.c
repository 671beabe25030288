/* Blocks are equal and scheduled statically; buckets are not. There are many more buckets than
   threads, so each is sorted serially. */
#define APPLICATION "../applications/samplesort.c"
#include "application.h"

enum { CUT_OFF = 1024 };

static void sort_in_tasks(key *a, long n)
{
    while (n > CUT_OFF) {
        long lower = partition(a, n);
#pragma omp task
        sort_in_tasks(a, lower);
        a += lower;
        n -= lower;
    }
    serial_sort(a, n);
}

static key *choose_splitters(const key *in, long n, int buckets)
{
    long samples = (long)buckets * OVERSAMPLE;
    key *sample = malloc(samples * sizeof(key)), *splitters = malloc(buckets * sizeof(key));

#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (long i = 0; i < samples; i++)
            sample[i] = in[hash64(i) % n];
#pragma omp single
        sort_in_tasks(sample, samples);
    }
    for (int b = 0; b < buckets; b++)
        splitters[b] = sample[b * OVERSAMPLE];
    free(sample);
    return splitters;
}

static void parallel_sample_sort(const key *in, key *out, long n)
{
    int buckets = 2;

    while (8L * buckets * buckets < n)
        buckets *= 2;
    long blocks = buckets / 2, block_size = (n + blocks - 1) / blocks;
    key *splitters = choose_splitters(in, n, buckets);
    uint16_t *which = malloc(n * sizeof(uint16_t));
    int *counts = calloc(blocks * buckets, sizeof(int));
    long *starts = calloc(buckets + 1, sizeof(long));

#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (long k = 0; k < blocks; k++) {
            long end = (k + 1) * block_size < n ? (k + 1) * block_size : n;
            int *count = counts + k * buckets;
            for (long i = k * block_size; i < end; i++) {
                which[i] = bucket_of(splitters, buckets, in[i]);
                count[which[i]]++;
            }
        }
#pragma omp for schedule(static)
        for (int b = 0; b < buckets; b++) {
            int sum = 0;
            for (long k = 0; k < blocks; k++) {
                int count = counts[k * buckets + b];
                counts[k * buckets + b] = sum;
                sum += count;
            }
            starts[b + 1] = sum;
        }
#pragma omp single
        for (int b = 0; b < buckets; b++)
            starts[b + 1] += starts[b];
#pragma omp for schedule(static)
        for (long k = 0; k < blocks; k++) {
            long end = (k + 1) * block_size < n ? (k + 1) * block_size : n;
            int *next = counts + k * buckets;
            for (long i = k * block_size; i < end; i++)
                out[starts[which[i]] + next[which[i]]++] = in[i];
        }
#pragma omp for schedule(dynamic) nowait
        for (int b = 0; b < buckets; b++)
            serial_sort(out + starts[b], starts[b + 1] - starts[b]);
    }
    free(splitters);
    free(which);
    free(counts);
    free(starts);
}

int main(int argc, char **argv)
{
    long n = arg(argc, argv, 1, 100000);
    key *in = malloc(n * sizeof(key)), *out = calloc(n, sizeof(key));
    int sorted = 1;

    for (long i = 0; i < n; i++)
        in[i] = hash64(i ^ 0x5555555555ULL);
    for (int r = repeats(); r > 0; r--) {
        double start = now_ms();
        parallel_sample_sort(in, out, n);
        report(start);
    }
    for (long i = 1; i < n; i++)
        sorted &= out[i - 1] <= out[i];
    printf("samplesort sorted %d checksum %016llx\n", sorted, checksum(out, n * sizeof(key)));
    return 0;
}
