// The blocks that tasks have allocated, and the mappings that they lie in. Any thread may call.
#pragma once

#include "heap/heap.h"
#include "support/range.h"

// Call once, before other threads can use the rest.
void clunk_adopted_start(void);

bool clunk_adopted_add(ClunkRange mapping, const ClunkHeapBlock *blocks, size_t count);

// Finds the live block that has the address.
bool clunk_adopted_find(uintptr_t address, ClunkRange *block);

// Freeing takes two steps, so that the second can wait for readers. After the first the block is
// not found; the second unmaps its mapping if it was the last. Both return false for other blocks.
bool clunk_adopted_hide(void *block);
bool clunk_adopted_release(void *block);

// The part of `range` around `address` that is clear of adopted mappings.
ClunkRange clunk_adopted_avoid(ClunkRange range, uintptr_t address);
