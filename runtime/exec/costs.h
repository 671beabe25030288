// Measures what it costs to use a device on this machine.
#pragma once

#include "device/costs.h"
#include "exec/executor.h"

// Fills in all but `open_ms`, by rehearsing the kernels and by moving data. Each figure is the best
// of several, since other work on the machine only ever adds to them.
bool clunk_measure_costs(ClunkDevice *device, ClunkModule *module, const ClunkKernels *kernels,
                         ClunkBuffers *buffers, ClunkDeviceCosts *costs, ClunkError *error);
