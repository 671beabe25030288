// Runs a job of a program compiled with --schedule=levels, through the spec API. These stand in
// for the functions in rounds.h, over the same buffers and the same image of the host's memory.
#pragma once

#include "exec/rounds.h"
#include "jobs/job.h"
#include "residency/image.h"

// The context lasts as long as the process.
bool clunk_levels_build(const ClunkDevice *device, const ClunkModule *module,
                        struct ClunkContext **context, ClunkError *error);

// Sizes the buffers. The contents of the memory buffer are lost.
bool clunk_levels_prepare(ClunkRun *run, const ClunkJob *job, ClunkError *error);

// Stores the results in the job's records. Returns true also if the kernel has stopped the job;
// `status` then says why. `image` is NULL with shared memory.
bool clunk_levels_run(ClunkRun *run, const ClunkJob *job, const ClunkImage *image,
                      ClunkError *error);
