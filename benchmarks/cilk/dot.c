/* The dot product of two vectors of SIZE floats, in a reducer. */
#include "../common/vectors.h"
#include <cilk/cilk.h>

static void zero(void *view)
{
    *(float *)view = 0;
}

static void add(void *left, void *right)
{
    *(float *)left += *(float *)right;
}

static float dot(const float *x, const float *y, int count)
{
    float cilk_reducer(zero, add) sum = 0;

    cilk_for (int i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static unsigned long run(int count)
{
    return bits_of(dot(xs, ys, count));
}

int main(int argc, char **argv)
{
    answer_may_vary = !getenv("CLUNK_DEVICE"); /* The threads and a GPU group the sum differently. */
    return measure(argc, argv, make_vectors, run);
}
