/* Random 32-bit keys, and the serial parts of the sorts. */
#pragma once

#include "../timing.h"
#include "random.h"

enum { SHORT_SORT = 32, SHORT_MERGE = 256 };

static unsigned *keys, *scratch;

static inline void make_keys(int count)
{
    keys = resize(keys, count * sizeof *keys);
    for (int i = 0; i < count; i++)
        keys[i] = (unsigned)mix(1, i);
}

static inline void make_keys_and_scratch(int count)
{
    make_keys(count);
    scratch = resize(scratch, count * sizeof *scratch);
    memset(scratch, 0, count * sizeof *scratch);
}

static inline unsigned long hash_keys(int count)
{
    return hash_of(keys, count * sizeof *keys);
}

/* `from` and `to` may be the same array. */
static inline void insertion_sort(const unsigned *from, unsigned *to, int count)
{
    for (int i = 0; i < count; i++) {
        unsigned key = from[i];
        int j = i;
        for (; j > 0 && to[j - 1] > key; j--)
            to[j] = to[j - 1];
        to[j] = key;
    }
}

static inline void serial_merge(const unsigned *a, int a_count, const unsigned *b, int b_count,
                                unsigned *to)
{
    int i = 0, j = 0;

    while (i < a_count && j < b_count)
        *to++ = b[j] < a[i] ? b[j++] : a[i++];
    while (i < a_count)
        *to++ = a[i++];
    while (j < b_count)
        *to++ = b[j++];
}

static inline int count_below(const unsigned *sorted, int count, unsigned key)
{
    int low = 0, high = count;

    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Hoare's partition of two keys or more. Returns the length of the lower part; neither is empty. */
static inline int partition(unsigned *a, int count)
{
    unsigned pivot = a[(count - 1) / 2];

    for (int low = 0, high = count - 1;; low++, high--) {
        while (a[low] < pivot)
            low++;
        while (a[high] > pivot)
            high--;
        if (low >= high)
            return high + 1;
        unsigned kept = a[low];
        a[low] = a[high];
        a[high] = kept;
    }
}
