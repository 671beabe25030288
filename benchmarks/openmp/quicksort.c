#include "../common/sorting.h"
#include "tasks.h"

static void quicksort(unsigned *a, int count, int levels)
{
    for (int lower; count >= 2; a += lower, count -= lower) {
        lower = partition(a, count);
        if (levels == 0) {
            quicksort(a, lower, 0);
        } else {
            levels--;
#pragma omp task
            quicksort(a, lower, levels);
        }
    }
}

static unsigned long run(int count)
{
    WITH_THREADS quicksort(keys, count, cut_off());
    return keys[count / 2];
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_keys, run, hash_keys);
}
