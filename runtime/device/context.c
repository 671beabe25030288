#include "device/context.h"

ClunkDevices clunk_devices = {
    .opencl = {.once = PTHREAD_ONCE_INIT},
    .openings = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER},
    .machine = {.once = PTHREAD_ONCE_INIT},
    .cache = {.has_warned = ATOMIC_FLAG_INIT}};

CLUNK_THREAD_LOCAL ClunkDeviceThread clunk_device_thread;
