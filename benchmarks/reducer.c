/* A cilk_for that sums a hash of each index into a reducer. */
#include "timing.h"
#include <cilk/cilk.h>

static void zero(void *view)
{
    *(unsigned long *)view = 0;
}

static void add(void *left, void *right)
{
    *(unsigned long *)left += *(unsigned long *)right;
}

static unsigned long run(int count)
{
    unsigned long cilk_reducer(zero, add) sum = 0;

    cilk_for (int i = 0; i < count; i++) {
        unsigned long z = i * 0x9e3779b97f4a7c15ul;
        sum += (z ^ z >> 30) % 1000003;
    }
    return sum;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
