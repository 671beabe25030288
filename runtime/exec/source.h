// Where a module's kernel comes from.
#pragma once

#include "device/device.h"

#include <clunk/runtime.h>

// Builds the embedded kernel, or NAME.cl from the folder CLUNK_KERNELS if that has one.
bool clunk_build_module(ClunkDevice *device, const ClunkModule *module, const char *options,
                        cl_program *program, ClunkError *error);
