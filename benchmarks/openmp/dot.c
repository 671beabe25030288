#include "../common/vectors.h"

static unsigned long run(int count)
{
    float sum = 0;

    answer_may_vary = 1;
#pragma omp parallel for simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += xs[i] * ys[i];
    return bits_of(sum);
}

int main(int argc, char **argv)
{
    return measure(argc, argv, make_vectors, run);
}
