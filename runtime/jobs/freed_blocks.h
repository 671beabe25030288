// Blocks of a resident image that the program has freed.
//
// They stay allocated for as long as the image lasts, since the journal may run a job again that
// used one. Meanwhile they serve the program's next calls of malloc, so that a scratch array comes
// back at an address for which the device has room already.
#pragma once

#include "residency/coherence.h"

enum { CLUNK_MAX_FREED_BLOCKS = 64 };

typedef struct {
    ClunkRange items[CLUNK_MAX_FREED_BLOCKS];
    size_t count, bytes;
} ClunkFreedBlocks;

// Returns false if there are too many.
bool clunk_keep_freed_block(ClunkFreedBlocks *freed, ClunkRange block);
// NULL if none fits well enough.
void *clunk_reuse_freed_block(ClunkFreedBlocks *freed, size_t size);

// Nobody wants what jobs have written there.
void clunk_discard_freed_bytes(const ClunkFreedBlocks *freed, ClunkCoherence *coherence);
void clunk_release_freed_blocks(ClunkFreedBlocks *freed);
