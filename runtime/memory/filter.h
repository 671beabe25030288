// Tells at once that most words are not pointers.
//
// A Bloom filter over windows of the address space, which holds every window where the program has
// ever had an object that we know of. Any thread may use it at any time.
#pragma once

#include "memory/range.h"

#include <stdatomic.h>

enum { CLUNK_WINDOW_BITS = 24, CLUNK_FILTER_BITS = 15 };

extern _Atomic uint64_t clunk_filter[(1 << CLUNK_FILTER_BITS) / 64];

static inline unsigned clunk_filter_bit(uintptr_t window)
{
    return (unsigned)(window * UINT64_C(0x9E3779B97F4A7C15) >> (64 - CLUNK_FILTER_BITS));
}

static inline bool clunk_filter_may_have(uintptr_t address)
{
    unsigned bit = clunk_filter_bit(address >> CLUNK_WINDOW_BITS);
    return atomic_load_explicit(&clunk_filter[bit / 64], memory_order_relaxed) >> bit % 64 & 1;
}

// The address just past the range is added too.
void clunk_filter_add(ClunkRange range);
