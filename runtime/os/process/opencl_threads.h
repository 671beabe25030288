// Tells the OpenCL driver's threads from the program's where the runtime does not see them start,
// as in a library that came by dlopen. The OpenCL driver's appear while it is in use, and inherit
// the signal mask of a thread of ours.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    pid_t id;
    bool is_opencls;
} ClunkSeenThread;

typedef struct {
    ClunkSeenThread *items;
    size_t count, capacity;
} ClunkSeenThreads;

typedef struct {
    pthread_mutex_t lock;
    ClunkSeenThreads seen;
} ClunkOpenclThreads;

// Called before each use of the OpenCL driver, and after it. Quick unless there is a new thread.
void clunk_note_new_threads(bool has_used_opencl);

// Whether there is none but those, the calling thread and the main one.
bool clunk_has_only_opencl_threads(void);

// In the child of a fork.
void clunk_forget_opencl_threads(void);
