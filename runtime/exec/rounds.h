// The host's half of the scheduler: launches rounds until no work is left, and grows the pool and
// the queue when the kernel asks. The device's half is runtime/kernel/rounds.cl.
#pragma once

#include "exec/module.h"

// Kept from job to job.
typedef struct {
    ClunkBuffer control, memory, queue, states, spills, objects, regions;
    void *window; // Host addresses for the pool; with shared memory, the pool itself.
    size_t window_size;
    bool queue_is_empty; // As a job that finishes leaves it.
} ClunkBuffers;

typedef struct {
    ClunkDevice *device;
    const ClunkKernels *kernels;
    ClunkBuffers *buffers;
    size_t width;       // May be less than the kernels', to save memory.
    size_t pool_offset; // In the memory buffer, after the image.
    size_t pool_bytes, queue_entries;
    bool must_finish;    // However long a launch takes.
    ClunkLaunch launch;  // The caller sets the tasks and the number of regions.
    ClunkStatus status;  // At the end.
    ClunkRequest ending; // Of a flat loop, which has no list of requests.
} ClunkRun;

// Takes their width and pool too.
void clunk_use_kernels(ClunkRun *run, const ClunkKernels *kernels);

// Gives a watched kernel its last argument: one of so many equal parts of a launch's time.
bool clunk_set_overtime(const ClunkRun *run, cl_kernel kernel, unsigned parts, ClunkError *error);

// Sizes the buffers. The contents of the memory buffer are lost.
bool clunk_rounds_prepare(ClunkRun *run, ClunkError *error);

// Returns true also if the kernel has stopped the job; `status` then says why.
bool clunk_rounds_run(ClunkRun *run, ClunkError *error);

// The most that the pool may grow to.
size_t clunk_rounds_pool_limit(const ClunkRun *run);
