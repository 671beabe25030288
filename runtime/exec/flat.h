// The host's half of a flat loop: a cilk_for with a kernel of its own, which needs no scheduler.
// The device's half is runtime/kernel/flat.cl. The caller holds the lock on jobs.
#pragma once

#include "exec/rounds.h"
#include "exec/tuning.h"

// `sibling` is any loop of the module that has been built, or NULL.
bool clunk_flat_build(ClunkDevice *device, const ClunkEntry *entry, const ClunkTuning *tuning,
                      const struct ClunkFlatLoop *sibling, struct ClunkFlatLoop **built,
                      ClunkError *error);

// As their counterparts in rounds.h. If the loop turns out to suit the scheduler better, the second
// changes the run's kernels and goes on with those.
bool clunk_flat_prepare(ClunkRun *run, ClunkError *error);
bool clunk_flat_run(ClunkRun *run, ClunkError *error);
