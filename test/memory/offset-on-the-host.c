// Between jobs the host indexes a pointer that lies before its array, where another object starts.
// RUN: %compare %s -O0
#include <cilk/cilk.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8000, STEPS = 3 };

// The host compiler may lay these out in either order.
_Alignas(32) long low_first;
long low_second, low_third, below;
double values[COUNT];
long above, high_third, high_second;
_Alignas(32) long high_first;

static double sum(const double *terms, int first, int end)
{
    double total = 0;
    for (int i = first; i < end; i++)
        total += terms[i];
    return total;
}

static void advance(double *cells)
{
    cilk_for (int i = 0; i < COUNT; i++)
        cells[i] += i + below + above;
}

int main(void)
{
    double *from_one = values - 1;
    for (int step = 0; step < STEPS; step++) {
        advance(values);
        printf("%g\n", from_one[COUNT]);
    }

    double *small = calloc(99, sizeof *small), *cells = calloc(COUNT, sizeof *cells), local[1];
    double *bases[] = {small, local};
    for (int k = 0; k < 2; k++) {
        double *base = bases[k], total = 0;
        long at = ((intptr_t)cells - (intptr_t)base) / (long)sizeof *cells + 5;
        for (int step = 0; step < STEPS; step++) {
            advance(cells);
            total += base[at];
            advance(cells);
            for (long i = at; i < at + 3; i++)
                total += base[i + 1];
            advance(cells);
            total += sum(base + at, 0, 1);
            advance(cells);
            total += base[at * (step < STEPS)];
        }
        printf("%g\n", total);
    }
    free(small);
    free(cells);
}
