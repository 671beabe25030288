// Building kernels, for the device layer's own use.
#pragma once

#include "device/device.h"

// Like clunk_program_build, but leaves the statistics alone.
bool clunk_program_obtain(ClunkDevice *device, const char *const *sources, unsigned source_count,
                          const char *options, cl_program *program, bool *from_cache,
                          ClunkError *error);
