// All that jobs keep on the device, and about it, from one to the next.
#pragma once

#include "jobs/journal.h"

#include <pthread.h>

// What a buffer holds, so that a job like the last one need not write it.
typedef struct {
    char *bytes;
    size_t size, capacity;
} ClunkTable;

struct ClunkDeviceContext {
    ClunkDevice *_Atomic device; // NULL until it is open.
    pthread_mutex_t lock;        // The lock on jobs, which guards the rest.
    ClunkDevice copying_device;  // The same, for jobs that must not share the host's memory.
    ClunkBuffers buffers;
    ClunkJournal journal;
    ClunkTable directory, regions;
    void *scratch; // Room for the next of those.
    size_t scratch_capacity;
    uint64_t heap_key; // The latest run's.
};

// The process has one.
ClunkDeviceContext *clunk_device_context(void);

// Opens its device on first use. Returns NULL if that fails.
ClunkDeviceContext *clunk_open_device_context(ClunkError *error);

// Gives up what the program may lack before the next job, unless that has begun.
void clunk_trim_device_context(void);
