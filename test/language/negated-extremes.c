// Maxima and minima of negated values, which NVIDIA's assembler gets wrong unless the runtime steps
// in. Only tools/device-check on such a GPU can fail for that reason.
// RUN: %compare %s
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 8, COLUMNS = 37 };
static int scores[ROWS][COLUMNS], found[ROWS][3];

#define MAX(a, b) ((a) > (b) ? (a) : (b))

int main(int argc, char **argv)
{
    for (int i = 0; i < ROWS * COLUMNS; i++)
        scores[i / COLUMNS][i % COLUMNS] = i * 7919 % 1009 - (i / COLUMNS % 2 ? 100 : 900);
    cilk_for (int row = 0; row < ROWS; row++) {
        const int *of = scores[row];
        int best = -1000000, worst = 1000000;
        for (int i = 0; i < COLUMNS - argc; i++) {
            if (-of[i] > best)
                best = -of[i];
            if (-of[i] < worst)
                worst = -of[i];
        }
        found[row][0] = best;
        found[row][1] = worst;
        found[row][2] = MAX(MAX(of[0], -of[0]), abs(of[1]));
    }
    for (int row = 0; row < ROWS; row++)
        printf("%d %d %d\n", found[row][0], found[row][1], found[row][2]);
}
