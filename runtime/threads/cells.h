// Small blocks of one size, from a free list for each thread. Any thread may release any of them,
// and none shares a cache line with another. All of this may be called from within malloc.
#pragma once

#include <clunk/holds.h>
#include <stddef.h>

enum { CLUNK_CELL_SIZE = 128, CLUNK_CELL_ALIGNMENT = 64 };

typedef struct ClunkCell {
    struct ClunkCell *next;
} ClunkCell;

typedef struct {
    ClunkCell *first;
    unsigned room; // 0 also until the thread has arranged to empty the list when it ends.
} ClunkCellList;

extern CLUNK_THREAD_LOCAL ClunkCellList clunk_free_cells;

// From the allocator beneath ours. Never returns NULL.
void *clunk_allocate_aligned(size_t size, size_t alignment);
void clunk_cell_release_slowly(void *cell);

static inline void *clunk_cell_take(void)
{
    ClunkCell *cell = clunk_free_cells.first;
    if (!cell)
        return clunk_allocate_aligned(CLUNK_CELL_SIZE, CLUNK_CELL_ALIGNMENT);
    clunk_free_cells.first = cell->next;
    clunk_free_cells.room++;
    return cell;
}

static inline void clunk_cell_release(void *cell)
{
    if (!clunk_free_cells.room) {
        clunk_cell_release_slowly(cell);
        return;
    }
    ((ClunkCell *)cell)->next = clunk_free_cells.first;
    clunk_free_cells.first = cell;
    clunk_free_cells.room--;
}
