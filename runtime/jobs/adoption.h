// Hands the blocks that tasks have allocated and not freed to the host's heap.
#pragma once

#include "exec/rounds.h"

// For ClunkLaunch.heap_key. The caller holds the lock on jobs, here and below.
uint64_t clunk_new_heap_key(void);

// The blocks keep their addresses, so the part of the window that they lie in is given up.
bool clunk_adopt_blocks(const ClunkRun *run, ClunkError *error);
