#include "tools/races/shadow.h"

static size_t stamp_count(unsigned shift)
{
    return (size_t)2 * PAGE_SIZE >> shift;
}

static ShadowPage split_cells(Detector *detector, ShadowPage old, unsigned shift)
{
    Stamp *stamps = clunk_arena_take(&detector->arena, stamp_count(shift) * sizeof *stamps);
    if (old) {
        Stamp *wider = write_stamp(old, 0);
        for (size_t i = 0; i < stamp_count(shift); i++)
            if (wider[i >> (cell_shift(old) - shift)])
                stamps[i] = wider[i >> (cell_shift(old) - shift)];
        clunk_arena_discard(wider, stamp_count(cell_shift(old)) * sizeof *wider);
    }
    return (uintptr_t)stamps | (old & HAS_LOCKED_ACCESSES) | shift;
}

ShadowPage *clunk_prepare_page(Detector *detector, uintptr_t start, uintptr_t end)
{
    uintptr_t **leaf = &detector->leaves[code_of(start) >> (LEAF_BITS + PAGE_BITS)];
    if (!*leaf)
        *leaf = clunk_arena_take(&detector->arena, sizeof(ShadowPage) << LEAF_BITS);
    ShadowPage *page = find_page(detector, start);
    unsigned shift = (unsigned)__builtin_ctzl(start | end | 1 << WIDEST_SHIFT);
    if (!*page || shift < cell_shift(*page))
        *page = split_cells(detector, *page, shift);
    return page;
}

static void clear(Stamp *first, const Stamp *last)
{
    for (; first <= last; first++)
        if (*first)
            *first = 0;
}

void clunk_forget(Detector *detector, uintptr_t start, size_t size)
{
    for (uintptr_t end = start + size, stop; start < end; start = stop) {
        stop = end_within_page(start, end);
        const ShadowPage *page = find_page(detector, start);
        if (!page || !*page)
            continue;
        clear(write_stamp(*page, start), write_stamp(*page, stop - 1));
        clear(read_stamp(*page, start), read_stamp(*page, stop - 1));
        if (*page & HAS_LOCKED_ACCESSES)
            clunk_forget_locked(detector, start, stop);
    }
}
