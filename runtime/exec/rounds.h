// The host's half of the scheduler: launches rounds until no work is left, and grows the pool and
// the queue when the kernel asks. The device's half is runtime/kernel/tasks/rounds.cl.
#pragma once

#include "exec/executor.h"

// The most that the pool may grow to.
size_t clunk_rounds_pool_limit(const ClunkRun *run);
