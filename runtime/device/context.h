// The state of this layer; see Note [Contexts] in support/context.h. What belongs to one device is
// in its ClunkDevice.
#pragma once

#include "device/device.h"
#include "device/kernel_cache.h"
#include "device/machine.h"
#include "device/opencl.h"
#include "device/traffic.h"

#include <clunk/thread.h>

typedef struct {
    ClunkOpenCL opencl;
    ClunkOpenings openings;
    _Atomic unsigned needs; // See needs.h.
    ClunkMachine machine;
    ClunkCacheFolders cache;
} ClunkDevices;

typedef struct {
    ClunkTraffic traffic;
    bool is_rehearsing;
    bool is_opencl_thread;
} ClunkDeviceThread;

extern ClunkDevices clunk_devices;
extern CLUNK_THREAD_LOCAL ClunkDeviceThread clunk_device_thread;
