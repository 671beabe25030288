/* Shares out a sum that a serial function takes by halving its range, and keeps its grouping and
   so its bits. The top of the recursion becomes a loop over equal pieces. */
#pragma once

enum { MOST_PIECES = 256 };

typedef double Summation(const double *a, const double *b, long count);

/* `sum` must halve every range that is longer than `leaf`, with the shorter half first. */
static double sum_by_halves(Summation *sum, long leaf, const double *a, const double *b, long count)
{
    double sums[MOST_PIECES];
    int pieces = 1;

    while (pieces < MOST_PIECES && count / pieces > leaf)
        pieces *= 2;
#pragma omp parallel for schedule(static)
    for (int piece = 0; piece < pieces; piece++) {
        long start = 0, length = count;
        for (int bit = pieces / 2; bit; bit /= 2) {
            long half = length / 2;
            start += piece & bit ? half : 0;
            length = piece & bit ? length - half : half;
        }
        sums[piece] = sum(a + start, b + start, length);
    }
    for (; pieces > 1; pieces /= 2)
        for (int piece = 0; piece < pieces / 2; piece++)
            sums[piece] = sums[2 * piece] + sums[2 * piece + 1];
    return sums[0];
}
