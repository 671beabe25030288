// Pointers as programs commonly have them never need the checked form, nor a second start.
// RUN: %compare %s -O1
// RUN: %clunkcc -O1 %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_TRACE=%t.json %t
// RUN: FileCheck %s --input-file %t.json --implicit-check-not=checked
// CHECK: "loop"
// CHECK: "round"
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGE = 1 << 16, SIDE = 200 };

static struct {
    int low[LARGE], high[LARGE];
} halves;
static int first[LARGE], second[LARGE];

static void swap(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

// The end of one array may be the start of the next.
static void reverse(int *begin, int *end, long count)
{
    if (count <= 64) {
        while (count-- > 0)
            swap(begin++, --end);
        return;
    }
    cilk_spawn reverse(begin, end, count / 2);
    reverse(begin + count / 2, end - count / 2, count - count / 2);
}

// Its extreme indices are out of range, but never used.
static void smooth(double *to, const double *from, int count)
{
    cilk_for (int i = 0; i < count; i++) {
        to[i] = i > 0 ? from[i - 1] : 0;
        if (i + 1 < count)
            to[i] += from[i + 1];
        for (int j = 0; j <= i && j < 3; j++)
            to[i] += from[i - j];
    }
}

// The search ends long before its limit.
static void find(int *places, const double *values)
{
    cilk_for (int i = 0; i < 8; i++)
        for (int j = 0; j < 1 << 30; j++)
            if (values[j] > i) {
                places[i] = j;
                break;
            }
}

// The loop that aims the pointer elsewhere is left from its middle.
static void switch_over(int *out)
{
    cilk_for (int i = 0; i < 8; i++) {
        const int *from = first + i;
        int sum = *from;
        for (int j = 0;; j++) {
            if (j >= i % 3)
                break;
            from = second + j;
        }
        out[i] = sum + from[1];
    }
}

int main(void)
{
    double *a = malloc(LARGE * sizeof *a), *b = malloc(LARGE * sizeof *b);
    double *from_one = a - 1;
    cilk_for (int i = 1; i <= LARGE; i++)
        from_one[i] = i % 17;
    smooth(b, a, LARGE);
    int places[8];
    find(places, b);
    printf("%g %d\n", b[LARGE - 1], places[7]);

    double **rows = (double **)malloc(SIDE * sizeof *rows) - 1;
    for (int i = 1; i <= SIDE; i++)
        rows[i] = (double *)calloc(SIDE, sizeof(double)) - 1;
    cilk_for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= i; j++)
            rows[i][j] = i * j;
    printf("%g\n", rows[SIDE][SIDE]);

    for (int i = 0; i < LARGE; i++)
        first[i] = second[i] = halves.low[i] = i;
    reverse(first, first + LARGE, LARGE / 2);
    reverse(second, second + LARGE, LARGE / 2);
    reverse(halves.low, halves.low + LARGE, LARGE / 2);
    printf("%d %d %d\n", first[3], second[4], halves.low[5]);
    switch_over(places);
    printf("%d %d\n", places[3], places[5]);
    for (int i = 1; i <= SIDE; i++)
        free(rows[i] + 1);
    free(rows + 1);
    free(a);
    free(b);
}
