// What a worker does when it has nothing of its own to run. Both are called within the scheduler.
#pragma once

#include "threads/worker.h"

// A loop in a queue starts with this.
typedef struct {
    ClunkChild child;
    void (*help)(void *loop);
} ClunkSharedLoop;

// For a thread of the pool; see ClunkSearch.
void clunk_search(ClunkWorker *worker);

// Returns once no thief is running this child of the worker's. Meanwhile it runs other tasks.
void clunk_await_child(ClunkWorker *worker, ClunkChild *child);
