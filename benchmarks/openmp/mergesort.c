/* Below the cut-off, merges are serial too. */
#include "../common/sorting.h"
#include "tasks.h"

/* Makes tasks and does not wait for them. */
static void merge(const unsigned *a, int a_count, const unsigned *b, int b_count, unsigned *to,
                  int levels)
{
    if (levels == 0 || a_count == 0) {
        serial_merge(a, a_count, b, b_count, to);
        return;
    }
    int i = a_count / 2, j = count_below(b, b_count, a[i]);
#pragma omp task
    merge(a, i, b, j, to, levels - 1);
    merge(a + i, a_count - i, b + j, b_count - j, to + i + j, levels - 1);
}

/* Sorts the keys from `start` on into `to`, which is `keys` or `scratch`; `from` is the other. */
static void sort(unsigned *from, unsigned *to, int start, int count, int levels)
{
    int half = count / 2, middle = start + half;

    if (count <= SHORT_SORT) {
        insertion_sort(keys + start, to + start, count);
    } else if (levels == 0) {
        sort(to, from, start, half, 0);
        sort(to, from, middle, count - half, 0);
        serial_merge(from + start, half, from + middle, count - half, to + start);
    } else {
#pragma omp task
        sort(to, from, start, half, levels - 1);
        sort(to, from, middle, count - half, levels - 1);
#pragma omp taskwait
#pragma omp taskgroup
        merge(from + start, half, from + middle, count - half, to + start, levels);
    }
}

static unsigned long run(int count)
{
    WITH_THREADS sort(scratch, keys, 0, count, cut_off());
    return keys[count / 2];
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_keys_and_scratch, run, hash_keys);
}
