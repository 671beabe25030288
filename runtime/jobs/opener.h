// Lets another thread use the OpenCL driver while the program goes on, and even exits or forks.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_bool has_been_asked; // Otherwise any OpenCL driver is one that jobs have waited for.
    atomic_bool is_closed;
    pthread_mutex_t turn;
} ClunkOpener;

// Call this once, before the next.
void clunk_opener_prepare(void);

// Calls the function on a thread of the runtime's, one call at a time. Returns false, and does
// nothing, if there can be no such thread. The caller has entered the runtime.
bool clunk_opener_start(void (*function)(void *), void *argument);

// Whether the OpenCL driver that the opener has loaded is beyond use, as it is in the child of a
// fork and once its exit handlers are due.
bool clunk_opener_is_closed(void);
