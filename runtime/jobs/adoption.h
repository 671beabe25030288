// Hands the blocks that tasks have allocated and not freed to the host's heap.
#pragma once

#include "exec/executor.h"

// For ClunkLaunch.heap_key. `key` is the last one, or 0.
uint64_t clunk_next_heap_key(uint64_t key);

// The blocks keep their addresses, so the part of the reservation that they lie in is given up. The
// caller holds the lock on jobs.
bool clunk_adopt_blocks(const ClunkRun *run, ClunkError *error);

// Between jobs, gives the reservation's addresses back if the process has a limit on them.
// Likewise.
void clunk_release_scarce_reservation(ClunkBuffers *buffers);
