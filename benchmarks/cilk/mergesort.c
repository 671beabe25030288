/* Merge sort of SIZE 32-bit keys, with a parallel merge. */
#include "../common/sorting.h"
#include <cilk/cilk.h>
#include <stdbool.h>

static void merge(const unsigned *a, int a_count, const unsigned *b, int b_count, unsigned *to)
{
    if (a_count + b_count <= SHORT_MERGE) {
        serial_merge(a, a_count, b, b_count, to);
    } else if (a_count < b_count) {
        merge(b, b_count, a, a_count, to);
    } else {
        int i = a_count / 2, j = count_below(b, b_count, a[i]);
        cilk_spawn merge(a, i, b, j, to);
        merge(a + i, a_count - i, b + j, b_count - j, to + i + j);
        cilk_sync;
    }
}

/* Sorts the keys of `a`, and leaves them there or in `b`. */
static void sort(unsigned *a, unsigned *b, int count, bool into_b)
{
    unsigned *from = into_b ? a : b, *to = into_b ? b : a;
    int half = count / 2;

    if (count <= SHORT_SORT) {
        insertion_sort(a, to, count);
        return;
    }
    cilk_spawn sort(a, b, half, !into_b);
    sort(a + half, b + half, count - half, !into_b);
    cilk_sync;
    merge(from, half, from + half, count - half, to);
}

static unsigned long run(int count)
{
    sort(keys, scratch, count, false);
    return keys[count / 2];
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_keys_and_scratch, run, hash_keys);
}
