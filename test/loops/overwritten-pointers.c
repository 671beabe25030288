// Heap memory may hold a pointer at first, and numbers later. Each nest reads the pointer once.
// RUN: %unoptimised %compare %s -O2
// RUN: %clunkcc -fsyntax-only --explain %s | FileCheck %s
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, COLUMNS = 3000 };

static double weights[COLUMNS];

// A GPU must not share these columns either.
// CHECK: [[@LINE+4]]:5: cilk_for
// CHECK: loop kernel: {{.*}}1 level
void fill_serially(void *block)
{
    cilk_for (int i = 0; i < ROWS; i++) {
        const double *source = ((double **)block)[i * COLUMNS];
        for (int j = 0; j < COLUMNS; j++)
            ((double *)block)[i * COLUMNS + j] = source[j] * i;
    }
}

int main(void)
{
    void *block = malloc(sizeof(double[ROWS][COLUMNS]));
    for (int i = 0; i < COLUMNS; i++)
        weights[i] = i + 1;
    for (int i = 0; i < ROWS; i++)
        ((double **)block)[i * COLUMNS] = weights;
    cilk_for (int i = 0; i < ROWS; i++) {
        const double *source = ((double **)block)[i * COLUMNS];
        cilk_for (int j = 0; j < COLUMNS; j++)
            ((double *)block)[i * COLUMNS + j] = source[j] * i;
    }
    double sum = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        sum += ((double *)block)[i];
    printf("%.0f\n", sum);
}
