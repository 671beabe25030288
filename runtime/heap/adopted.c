// Sorted arrays, whose cost depends on the number of blocks and not on the size of a mapping. They
// come straight from the allocator beneath, since our own free would take the lock again.
#include "heap/adopted.h"

#include "heap/allocator.h"
#include "heap/filter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    ClunkRange range;
    ClunkRange *blocks; // Sorted. A hidden block is empty.
    size_t block_count, unreleased;
} Mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Mapping *mappings; // Sorted.
static _Atomic size_t mapping_count;

static void acquire(void)
{
    pthread_mutex_lock(&lock);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

void clunk_adopted_start(void)
{
    pthread_atfork(acquire, release, release);
}

static size_t mapping_rank(uintptr_t address)
{
    return clunk_range_rank(mappings, mapping_count, sizeof *mappings, address);
}

static Mapping *find_mapping(uintptr_t address)
{
    size_t rank = mapping_rank(address);
    return rank && clunk_range_has(mappings[rank - 1].range, address) ? &mappings[rank - 1] : NULL;
}

static ClunkRange *find_block(uintptr_t address)
{
    const Mapping *mapping = find_mapping(address);
    if (!mapping)
        return NULL;
    ClunkRange *blocks = mapping->blocks;
    size_t rank = clunk_range_rank(blocks, mapping->block_count, sizeof *blocks, address);
    return rank && clunk_range_has(blocks[rank - 1], address) ? &blocks[rank - 1] : NULL;
}

static bool insert(Mapping mapping)
{
    acquire();
    Mapping *grown = clunk_allocator()->realloc(mappings, (mapping_count + 1) * sizeof *grown);
    if (grown) {
        mappings = grown;
        size_t rank = mapping_rank(mapping.range.start);
        memmove(&mappings[rank + 1], &mappings[rank], (mapping_count - rank) * sizeof *mappings);
        mappings[rank] = mapping;
        mapping_count++;
    }
    release();
    return grown != NULL;
}

bool clunk_adopted_add(ClunkRange mapping, const ClunkHeapBlock *blocks, size_t count)
{
    ClunkRange *sorted = clunk_allocator()->calloc(count, sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = clunk_range(blocks[i].start, blocks[i].size ? blocks[i].size : 1);
        clunk_filter_add(sorted[i]);
    }
    qsort(sorted, count, sizeof *sorted, clunk_range_compare);
    if (insert((Mapping){mapping, sorted, count, count}))
        return true;
    clunk_allocator()->free(sorted);
    return false;
}

bool clunk_adopted_find(uintptr_t address, ClunkRange *block)
{
    if (mapping_count == 0)
        return false;
    acquire();
    const ClunkRange *found = find_block(address);
    if (found)
        *block = *found;
    release();
    return found != NULL;
}

bool clunk_adopted_hide(void *block)
{
    if (mapping_count == 0)
        return false;
    acquire();
    ClunkRange *found = find_block((uintptr_t)block);
    bool is_start = found && found->start == (uintptr_t)block;
    if (is_start)
        found->end = found->start;
    release();
    return is_start;
}

bool clunk_adopted_release(void *block)
{
    if (mapping_count == 0)
        return false;
    acquire();
    Mapping *mapping = find_mapping((uintptr_t)block);
    if (mapping && --mapping->unreleased == 0) {
        munmap(clunk_pointer(mapping->range.start), clunk_range_size(mapping->range));
        clunk_allocator()->free(mapping->blocks);
        size_t later = --mapping_count - (size_t)(mapping - mappings);
        memmove(mapping, mapping + 1, later * sizeof *mapping);
    }
    release();
    return mapping != NULL;
}

ClunkRange clunk_adopted_avoid(ClunkRange range, uintptr_t address)
{
    acquire();
    size_t rank = mapping_rank(address);
    if (rank > 0)
        range = clunk_range_avoid(range, address, mappings[rank - 1].range);
    if (rank < mapping_count)
        range = clunk_range_avoid(range, address, mappings[rank].range);
    release();
    return range;
}
