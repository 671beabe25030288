// What can be told about the machine's devices without loading an OpenCL driver.
#pragma once

#include "device/cache.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_once_t once;
    ClunkCacheKey key;
} ClunkMachine;

// Both are false only if there is certainly none.
bool clunk_may_have_opencl(void);
bool clunk_may_have_gpu(void);

// Changes with the OpenCL drivers and GPUs that this process can see, and with the variables that
// choose among them.
ClunkCacheKey clunk_machine_key(void);

// Adds what changes whenever any library is installed, as an OpenCL driver's missing part may be.
void clunk_add_libraries_to_key(ClunkCacheKey *key);
