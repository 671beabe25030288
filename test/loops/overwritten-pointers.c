// A row's stores may change its limit or its pointer, even as heap memory that holds a pointer at
// first and numbers later.
// RUN: %unoptimised %compare %s -O2
// RUN: %clunkcc -fsyntax-only --explain %s | FileCheck %s
#include <cilk/cilk.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, COLUMNS = 3000 };

static double weights[COLUMNS];

static void *make_block(void)
{
    void *block = malloc(sizeof(double[ROWS][COLUMNS]));
    for (int i = 0; i < ROWS; i++)
        ((double **)block)[i * COLUMNS] = weights;
    return block;
}

static void show(double *block)
{
    double sum = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        sum += block[i];
    printf("%.0f\n", sum);
    free(block);
}

// The kernel speculates that these columns can be shared, and has to find out in time.
// CHECK-COUNT-3: loop kernel: over 2 levels
static void fill_serially(void *block)
{
    cilk_for (int i = 0; i < ROWS; i++) {
        const double *source = ((double **)block)[i * COLUMNS];
        for (int j = 0; j < COLUMNS; j++)
            ((double *)block)[i * COLUMNS + j] = source[j] * i;
    }
    show(block);
}

static void shorten(int *cells, const int *width, int rows)
{
    cilk_for (int i = 0; i < rows; i++)
        for (int j = 0; j < *width; j++)
            cells[i * COLUMNS + j] = 30 + j % 2;
    printf("%d %d %d\n", cells[29], cells[30], cells[31]);
}

// The limit that it starts with would take the stores round the address space.
static void shorten_from_afar(long *cells, int rows)
{
    cilk_for (int i = 0; i < rows; i++)
        for (long j = 0; j < cells[20]; j++)
            if (j < 50)
                cells[j] = j == 20 ? 30 : -1;
    printf("%ld %ld\n", cells[29], cells[30]);
}

// The first loop mends the pointer that the second follows twice.
static void repoint(double ***slots, double ***const *table, double **target, int rows)
{
    cilk_for (int i = 0; i < rows; i++) {
        for (int j = 0; j < 20; j++)
            slots[j] = target;
        for (int j = 0; j < 20; j++)
            table[i][7][0][j] += j;
    }
    printf("%.0f\n", weights[19]);
}

int main(void)
{
    for (int i = 0; i < COLUMNS; i++)
        weights[i] = i + 1;
    fill_serially(make_block());

    static int cells[COLUMNS] = {[20] = COLUMNS};
    shorten(cells, &cells[20], 1);
    static long wide_cells[50] = {[20] = LONG_MAX};
    shorten_from_afar(wide_cells, 1);
    static double **slots[20], *target = weights;
    repoint(slots, &(double ***){slots}, &target, 1);

    void *block = make_block();
    cilk_for (int i = 0; i < ROWS; i++) {
        const double *source = ((double **)block)[i * COLUMNS];
        cilk_for (int j = 0; j < COLUMNS; j++)
            ((double *)block)[i * COLUMNS + j] = source[j] * i;
    }
    show(block);
}
