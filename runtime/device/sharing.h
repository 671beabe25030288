// Finds out whether kernels run in this process's address space.
#pragma once

#include "device/device.h"

// False also when the experiment fails, since copying always works.
bool clunk_device_sees_host_memory(ClunkDevice *device);
