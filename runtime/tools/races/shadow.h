// The stamps of each byte's write and read.
//
// A page of the program's is cut into cells of 8, 4, 2 or 1 bytes, as its finest access requires.
// Its writes and its reads are separate arrays, so one that is never stored to takes no memory.
#pragma once

#include "tools/races/detector.h"

// The address of the stamps, with these in its low bits; or 0 if it has none.
typedef uintptr_t ShadowPage;
enum { CELL_SHIFT_MASK = 3, HAS_LOCKED_READS = 4, HAS_LOCKED_WRITES = 8, PAGE_FLAGS = 15 };
enum { HAS_LOCKED_ACCESSES = HAS_LOCKED_READS | HAS_LOCKED_WRITES, WIDEST_SHIFT = 3 };

// The flags that make an access without locks look at those with them.
static inline unsigned conflicting_flags(bool is_write)
{
    return is_write ? HAS_LOCKED_ACCESSES : HAS_LOCKED_WRITES;
}

static inline ShadowPage *find_page(const Detector *detector, uintptr_t address)
{
    uintptr_t *leaf = detector->leaves[code_of(address) >> (LEAF_BITS + PAGE_BITS)];
    return leaf ? &leaf[address >> PAGE_BITS & ((1 << LEAF_BITS) - 1)] : NULL;
}

static inline unsigned cell_shift(ShadowPage page)
{
    return page & CELL_SHIFT_MASK;
}

static inline Stamp *write_stamp(ShadowPage page, uintptr_t address)
{
    return (Stamp *)(page & ~(uintptr_t)PAGE_FLAGS) + (address % PAGE_SIZE >> cell_shift(page));
}

static inline Stamp *read_stamp(ShadowPage page, uintptr_t address)
{
    return write_stamp(page, address) + (PAGE_SIZE >> cell_shift(page));
}

static inline uintptr_t end_within_page(uintptr_t start, uintptr_t end)
{
    uintptr_t boundary = (start | (PAGE_SIZE - 1)) + 1;
    return end < boundary ? end : boundary;
}

#pragma GCC visibility push(hidden)

// Gives the page cells that fit a range within it.
ShadowPage *clunk_prepare_page(Detector *detector, uintptr_t start, uintptr_t end);
// The range has become another object.
void clunk_forget(Detector *detector, uintptr_t start, size_t size);

#pragma GCC visibility pop
