/* The cut-off is how often the side is halved to give the blocks. A thread takes a block of the
   product at a time. Each sum is in the Cilk program's order, but the inner loop vectorises. */
#include "../common/matrices.h"
#include "tasks.h"

static void multiply(const float *restrict a, const float *restrict b, float *restrict c, int n,
                     int stride)
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * stride + j] += a[i * stride + k] * b[k * stride + j];
}

static unsigned long run(int side)
{
    int block = side;

    for (int levels = cut_off(); levels > 0 && block > SMALL_BLOCK; levels--)
        block /= 2;
#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int i = 0; i < side; i += block)
        for (int j = 0; j < side; j += block)
            for (int k = 0; k < side; k += block)
                multiply(&left[i * side + k], &right[k * side + j], &product[i * side + j], block,
                         side);
    return bits_of(product[0]);
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_matrices, run, hash_product);
}
