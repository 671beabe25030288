// What all executors, and their callers, do with a run.
#pragma once

#include "exec/executor.h"

// Of a ClunkDirectory, with what follows it.
size_t clunk_directory_bytes(const ClunkModule *module);

// Takes their width and pool too.
void clunk_use_kernels(ClunkRun *run, const ClunkKernels *kernels);

// Interrupts the run, and fails, if its deadline has passed.
bool clunk_check_deadline(ClunkRun *run, ClunkError *error);

// How long the next launch should take: `usual_ms`, or less for the deadline or the attendant.
double clunk_launch_allowance_ms(const ClunkRun *run, double usual_ms);

// So many bytes, or as many as CLUNK_MAX_MEMORY allows.
size_t clunk_within_allowance(size_t bytes);

// Sizes the memory buffer for the image and a pool that `pool` stands for, and tells the kernel.
// Interrupts the run if the device has no room.
bool clunk_place_pool(ClunkRun *run, uintptr_t pool, size_t bytes, size_t kept, ClunkError *error);
// The most that the pool can have, since it lies in one part of the buffer.
size_t clunk_room_for_pool(const ClunkRun *run);

// Gives a checked kernel the later parts of the memory buffer, after its other buffers.
bool clunk_set_parts(const ClunkRun *run, cl_kernel kernel, ClunkError *error);

// Gives a kernel with deadline checks its last argument: one of so many equal parts of a launch's
// time.
bool clunk_set_overtime(const ClunkRun *run, cl_kernel kernel, unsigned parts, ClunkError *error);

// Runs the kernels without tasks, since some OpenCL drivers finish building one only at its first
// launch. The contents of the memory buffer are lost.
bool clunk_rehearse(ClunkDevice *device, ClunkModule *module, const ClunkKernels *kernels,
                    ClunkBuffers *buffers, ClunkError *error);
