// A module as the device has it: built kernels, and the shape of the workers that run them.
#pragma once

#include "device/device.h"
#include "jobs/job.h"
#include "kernel/protocol.h"

#include <clunk/runtime.h>

typedef struct {
    cl_kernel start_job, run_round;
    size_t width, group_size;
    unsigned lanes;     // Of a gang; otherwise 1.
    size_t spill_words; // For each worker.
    unsigned batch;     // Rounds that are enqueued before the host looks.
    size_t pool_bytes;  // To begin with.
    ClunkPolicy policy; // With percentages in place of numbers of workers.
    ClunkWord overtime; // The ticks after which a launch has overrun; 0 if it is not watched.
    bool is_patient;
    struct ClunkContext *levels; // In place of all that, under --schedule=levels.
    struct ClunkFlatLoop *flat;  // Likewise for a flat loop.
} ClunkKernels;

// Builds the form of the module that suits the job, on first use. The caller holds the lock on
// jobs.
const ClunkKernels *clunk_job_kernels(ClunkDevice *device, const ClunkJob *job, ClunkError *error);
// For a job that has overrun a launch, and from then on for every job with one of its entries.
const ClunkKernels *clunk_patient_kernels(ClunkDevice *device, const ClunkJob *job,
                                          ClunkError *error);
// The form that serves every job.
const ClunkKernels *clunk_general_kernels(ClunkDevice *device, ClunkModule *module,
                                          ClunkError *error);
