#include "residency/ranges.h"

#include "support/array.h"
#include "support/numbers.h"

#include <string.h>

static size_t rank_of(const ClunkRanges *set, uintptr_t address)
{
    return clunk_range_rank(set->items, set->count, sizeof *set->items, address);
}

// The index of the first item that ends after the address.
static size_t first_after(const ClunkRanges *set, uintptr_t address)
{
    size_t rank = rank_of(set, address);
    return rank - (rank > 0 && set->items[rank - 1].end > address);
}

// Puts `count` ranges in the place of the items from `first` up to `end`. The set has room.
static void splice(ClunkRanges *set, size_t first, size_t end, const ClunkRange *ranges,
                   size_t count)
{
    if (end != first + count)
        memmove(set->items + first + count, set->items + end, (set->count - end) * sizeof *ranges);
    memcpy(set->items + first, ranges, count * sizeof *ranges);
    set->count = set->count - (end - first) + count;
}

bool clunk_ranges_add(ClunkRanges *set, ClunkRange range)
{
    if (range.start >= range.end)
        return true;
    if (!CLUNK_MAKE_ROOM(set))
        return false;
    size_t first = range.start ? first_after(set, range.start - 1) : 0;
    size_t end = rank_of(set, range.end);
    if (first < end)
        range = (ClunkRange){clunk_smaller(range.start, set->items[first].start),
                             clunk_larger(range.end, set->items[end - 1].end)};
    splice(set, first, end, &range, 1);
    return true;
}

bool clunk_ranges_remove(ClunkRanges *set, ClunkRange range)
{
    if (!clunk_ranges_overlap(set, range))
        return true;
    if (!CLUNK_MAKE_ROOM(set))
        return false;
    size_t first = first_after(set, range.start), end = rank_of(set, range.end - 1), count = 0;
    ClunkRange rests[2];
    if (set->items[first].start < range.start)
        rests[count++] = (ClunkRange){set->items[first].start, range.start};
    if (range.end < set->items[end - 1].end)
        rests[count++] = (ClunkRange){range.end, set->items[end - 1].end};
    splice(set, first, end, rests, count);
    return true;
}

size_t clunk_ranges_size(const ClunkRanges *set)
{
    size_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += clunk_range_size(set->items[i]);
    return size;
}

ClunkRange clunk_ranges_first_inside(const ClunkRanges *set, ClunkRange range)
{
    size_t index = first_after(set, range.start);
    return index < set->count ? clunk_range_overlap(range, set->items[index]) : (ClunkRange){0};
}

ClunkRange clunk_ranges_first_outside(const ClunkRanges *set, ClunkRange range)
{
    size_t index = first_after(set, range.start);
    ClunkRange gap = {0, UINTPTR_MAX};
    if (index < set->count && set->items[index].start <= range.start)
        gap.start = set->items[index++].end;
    if (index < set->count)
        gap.end = set->items[index].start;
    return clunk_range_overlap(range, gap);
}
