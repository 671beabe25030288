// The threads that the runtime starts, when they are first needed. Each is *searching* for a task,
// running one, or asleep.
#pragma once

#include "threads/count.h"
#include "threads/worker.h"

#include <pthread.h>

typedef struct {
    // A searcher that gives up lowers this and then looks into each queue under its lock. Whoever
    // fills a queue reads this under the same lock, so one of the two sees the other.
    alignas(CLUNK_CACHE_LINE) atomic_uint searching; // Including those that are being woken.
    atomic_uint spare;                               // Asleep, or not yet started.
} ClunkIdleCounts;

// Runs tasks until it has found none for a while. The thread counts as searching before and after.
typedef void ClunkSearch(ClunkWorker *worker);

typedef struct {
    ClunkWorker *worker;
    pthread_t thread;
    bool is_running;
} ClunkPooledThread;

typedef struct {
    atomic_uint worker_count;
    ClunkSearch *search;
    pthread_mutex_t resizing;
    atomic_bool is_ending;
    atomic_uint living;  // Threads, including those that are being created.
    atomic_uint tickets; // Each lets one sleeper go.

    ClunkSpinLock lock; // Over these, and changes to the spare count.
    unsigned asleep, started, size;
    atomic_uint starting; // Threads that are being created.
    ClunkPooledThread members[CLUNK_MAX_WORKERS];
} ClunkThreadPool;

// Makes the pool one smaller than `worker_count`. Quick if it is; otherwise waits for its threads.
void clunk_resize_thread_pool(unsigned worker_count, ClunkSearch *search);

// Ends its threads, until the next resizing.
void clunk_pool_release_stacks(void);

// Wakes or starts up to so many. If threads cannot be had, the pool stays smaller.
void clunk_wake_threads(unsigned count);

// Whether it has no thread, and can get none.
bool clunk_thread_pool_is_empty(void);

// A thread of the pool has its job's mask of signals, and blocks the asynchronous ones too.
const sigset_t *clunk_program_signal_mask(void);
void clunk_reset_signal_mask(void);
// The job may be NULL.
void clunk_adopt_signal_mask(ClunkWorker *worker, const ClunkHostJob *job);

// For the child of a fork, in which the threads start anew.
void clunk_forget_thread_pool(void);
