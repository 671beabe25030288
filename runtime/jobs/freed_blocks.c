#include "jobs/freed_blocks.h"

#include <stdlib.h>

// A block may be so much larger than was asked for, or else twice as large.
enum { SLACK_BYTES = 64 << 10 };

bool clunk_keep_freed_block(ClunkFreedBlocks *freed, ClunkRange block)
{
    if (freed->count == CLUNK_MAX_FREED_BLOCKS)
        return false;
    freed->items[freed->count++] = block;
    freed->bytes += clunk_range_size(block);
    return true;
}

void *clunk_reuse_freed_block(ClunkFreedBlocks *freed, size_t size)
{
    ClunkRange *best = NULL;
    for (ClunkRange *block = freed->items; block < freed->items + freed->count; block++) {
        size_t room = clunk_range_size(*block);
        if (room >= size && (room - size <= size || room - size <= SLACK_BYTES) &&
            (!best || room < clunk_range_size(*best)))
            best = block;
    }
    if (!best)
        return NULL;
    ClunkRange block = *best;
    *best = freed->items[--freed->count];
    freed->bytes -= clunk_range_size(block);
    return clunk_pointer(block.start);
}

// Where that fails, they are fetched.
void clunk_discard_freed_bytes(const ClunkFreedBlocks *freed, ClunkCoherence *coherence)
{
    for (size_t i = 0; i < freed->count; i++)
        clunk_ranges_remove(&coherence->stale, freed->items[i]);
}

void clunk_release_freed_blocks(ClunkFreedBlocks *freed)
{
    for (size_t i = 0; i < freed->count; i++)
        free(clunk_pointer(freed->items[i].start));
    freed->count = freed->bytes = 0;
}
