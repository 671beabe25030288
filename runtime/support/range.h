// Stretches of the host's address space.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The smallest page of any supported machine. Every real page boundary is a multiple of it.
enum { CLUNK_PAGE = 4096 };

// The bytes from `start` up to, but not including, `end`.
typedef struct {
    uintptr_t start, end;
} ClunkRange;

static inline void *clunk_pointer(uintptr_t address)
{
    return (void *)address;
}

static inline ClunkRange clunk_range(const void *start, size_t size)
{
    return (ClunkRange){(uintptr_t)start, (uintptr_t)start + size};
}

static inline size_t clunk_range_size(ClunkRange range)
{
    return range.end - range.start;
}

static inline bool clunk_range_has(ClunkRange range, uintptr_t address)
{
    return range.start <= address && address < range.end;
}

// Empty if they do not overlap.
static inline ClunkRange clunk_range_overlap(ClunkRange first, ClunkRange second)
{
    uintptr_t start = first.start > second.start ? first.start : second.start;
    uintptr_t end = first.end < second.end ? first.end : second.end;
    return (ClunkRange){start, end > start ? end : start};
}

// The part of `range` on the same side of `obstacle` as `address`; empty if the obstacle has it.
static inline ClunkRange clunk_range_avoid(ClunkRange range, uintptr_t address, ClunkRange obstacle)
{
    if (obstacle.start == obstacle.end)
        return range;
    if (address < obstacle.start)
        return clunk_range_overlap(range, (ClunkRange){0, obstacle.start});
    if (address >= obstacle.end)
        return clunk_range_overlap(range, (ClunkRange){obstacle.end, UINTPTR_MAX});
    return (ClunkRange){address, address};
}

// These two serve arrays whose items each begin with a range.

// Orders by start, for qsort.
static inline int clunk_range_compare(const void *first, const void *second)
{
    const ClunkRange *left = first, *right = second;
    return (left->start > right->start) - (left->start < right->start);
}

// How many of the sorted items start at or before the address.
static inline size_t clunk_range_rank(const void *items, size_t count, size_t item_size,
                                      uintptr_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const ClunkRange *range = (const void *)((const char *)items + middle * item_size);
        if (range->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
