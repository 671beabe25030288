// What it costs to use a device, as measured on this machine.
#pragma once

typedef struct {
    double open_ms; // From loading the OpenCL driver until a cached kernel has run.
    double job_ms;  // An empty job, from its launch to its result.
    double bytes_per_ms_in, bytes_per_ms_out; // Infinite with shared memory.
} ClunkDeviceCosts;
