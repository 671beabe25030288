// Pointers that lie outside their arrays, or that scanning cannot see. Every job stays on the device.
// RUN: %compare %s -O1
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGE = 50000, COUNT = 100 };

static long total(const long *values, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * 31 % 1000003 + values[i];
    return sum;
}

// The end pointers lie past the matrix, and are only compared and subtracted.
static long column(const long *at, const long *end, long stride)
{
    long count = (end - at) / stride;
    if (count <= 8) {
        long sum = 0;
        for (; at < end; at += stride)
            sum += *at;
        return sum;
    }
    const long *middle = at + count / 2 * stride;
    long left = cilk_spawn column(at, middle, stride), right = column(middle, end, stride);
    cilk_sync;
    return left + right;
}

static void columns(void)
{
    long *matrix = malloc(COUNT * COUNT * sizeof *matrix);
    for (int i = 0; i < COUNT * COUNT; i++)
        matrix[i] = i % 13;
    printf("%ld\n", column(matrix + 99, matrix + 99 + COUNT * COUNT, COUNT));
    free(matrix);
}

static void add(long *to, const long *from, long first)
{
    cilk_for (long i = 0; i < LARGE; i++)
        to[first + i] += from[i] + i;
}

// The pointer that is written through lies in the array that is only read.
static void one_within_another(void)
{
    long *to = calloc(LARGE, sizeof *to), *volatile between = calloc(LARGE, sizeof *to);
    long *from = calloc(LARGE, sizeof *from);
    long first = ((intptr_t)to - (intptr_t)(from + 5)) / (long)sizeof *to;
    long *shifted = from + 5;
    from[7] = 3;
    for (int step = 0; step < 3; step++) {
        add(shifted, from, first);
        printf("%ld ", shifted[first + 7]);
    }
    printf("%ld\n", total(to, LARGE));
    free(to);
    free(between);
    free(from);
}

static struct __attribute__((packed)) {
    char tag;
    uintptr_t samples;
} channels[COUNT];

static void packed_and_tagged(void)
{
    const uintptr_t tag = (uintptr_t)0xbeef << 48;
    for (int c = 0; c < COUNT; c++)
        channels[c].samples = (uintptr_t)calloc(1000 + 5000 * (c % 2), sizeof(long)) | tag;
    cilk_for (int c = 0; c < COUNT; c++)
        ((long *)(channels[c].samples ^ tag))[999] = c + 1;
    long sum = 0;
    for (int c = 0; c < COUNT; c++) {
        sum += ((long *)(channels[c].samples ^ tag))[999];
        free((void *)(channels[c].samples ^ tag));
    }
    printf("%ld\n", sum);
}

typedef struct {
    uintptr_t neighbours;
    long value;
    char room[5000];
} Link;

static void xor_list(void)
{
    Link *links[COUNT + 2] = {0};
    for (int i = 1; i <= COUNT; i++)
        links[i] = calloc(1, sizeof(Link));
    for (int i = 1; i <= COUNT; i++)
        *links[i] = (Link){(uintptr_t)links[i - 1] ^ (uintptr_t)links[i + 1], i};
    Link *head = links[1];
    long *sums = calloc(2, sizeof *sums);
    cilk_for (int k = 0; k < 2; k++) {
        for (Link *before = 0, *at = head, *next; at; before = at, at = next) {
            next = (Link *)(at->neighbours ^ (uintptr_t)before);
            sums[k] += at->value * (k + 1);
        }
    }
    printf("%ld %ld\n", sums[0], sums[1]);
    for (int i = 1; i <= COUNT; i++)
        free(links[i]);
    free(sums);
}

typedef struct {
    char bytes[3];
} Pixel;

// A pixel lies across each seam.
static void three_files(void)
{
    enum { SHARD = 1 << 16, PIXELS = SHARD };
    char *data = mmap(0, 3 * SHARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int k = 0; k < 3; k++) {
        FILE *file = tmpfile();
        for (int i = 0; i < SHARD; i++)
            putc(k + i % 7, file);
        fflush(file);
        mmap(data + k * SHARD, SHARD, PROT_READ, MAP_PRIVATE | MAP_FIXED, fileno(file), 0);
        fclose(file);
    }
    Pixel *copy = malloc(PIXELS * sizeof *copy);
    cilk_for (int i = 0; i < PIXELS; i++)
        copy[i] = ((const Pixel *)data)[i];
    printf("%d\n", memcmp(copy, data, 3 * SHARD));
    free(copy);
}

typedef struct {
    long *cells;
} Row;

static Row table[LARGE];

static void share(const Row *model)
{
    cilk_for (int i = 0; i < LARGE; i++)
        table[i] = *model;
}

static void gather(long *out)
{
    cilk_for (int i = 0; i < LARGE; i++)
        out[i] = table[i].cells[i];
}

static long *ramp(void)
{
    long *cells = malloc(LARGE * sizeof *cells);
    for (int i = 0; i < LARGE; i++)
        cells[i] = i;
    return cells;
}

// Only the device's copy of the table leads to the cells.
static void written_by_an_earlier_job(void)
{
    static Row model;
    long *out = calloc(LARGE, sizeof *out);
    model.cells = ramp();
    share(&model);
    model.cells = 0;
    gather(out);
    printf("%ld\n", total(out, LARGE));
    free(table[0].cells);
    free(out);
}

int main(void)
{
    columns();
    one_within_another();
    packed_and_tagged();
    xor_list();
    three_files();
    written_by_an_earlier_job();
}
