// Small blocks of one size, from a free list for each thread. Any thread may release any of them,
// and none shares a cache line with another. All of this may be called from within malloc.
#pragma once

#include <clunk/thread.h>
#include <pthread.h>
#include <stddef.h>

enum { CLUNK_CELL_SIZE = 128, CLUNK_CELL_ALIGNMENT = 64 };

typedef struct ClunkCell {
    struct ClunkCell *next;
} ClunkCell;

// The list starts at clunk_thread.clunk_free_cells. Its room is 0 also until the thread has
// arranged to empty it when it ends, which is what this is for.
typedef struct {
    pthread_key_t key;
    void (*empty_list)(void *); // NULL if there is no key.
} ClunkCellLists;

// From the allocator beneath ours. Never returns NULL.
void *clunk_allocate_aligned(size_t size, size_t alignment);
void clunk_cell_release_slowly(void *cell);

static inline void *clunk_cell_take(void)
{
    ClunkCell *cell = clunk_thread.clunk_free_cells;
    if (!cell)
        return clunk_allocate_aligned(CLUNK_CELL_SIZE, CLUNK_CELL_ALIGNMENT);
    clunk_thread.clunk_free_cells = cell->next;
    clunk_thread.clunk_cell_room++;
    return cell;
}

static inline void clunk_cell_release(void *cell)
{
    if (!clunk_thread.clunk_cell_room) {
        clunk_cell_release_slowly(cell);
        return;
    }
    ((ClunkCell *)cell)->next = clunk_thread.clunk_free_cells;
    clunk_thread.clunk_free_cells = cell;
    clunk_thread.clunk_cell_room--;
}
