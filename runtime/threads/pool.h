// The threads that the runtime starts, when they are first needed. Each is *searching* for a task,
// running one, or asleep.
#pragma once

#include "threads/worker.h"

typedef struct {
    // A searcher that gives up lowers this and then looks into each queue under its lock. Whoever
    // fills a queue reads this under the same lock, so one of the two sees the other.
    alignas(CLUNK_CACHE_LINE) atomic_uint searching; // Including those that are being woken.
    atomic_uint spare;                               // Asleep, or not yet started.
} ClunkPoolCounts;

extern ClunkPoolCounts clunk_pool;

static inline unsigned clunk_hungry_workers(void)
{
    return CLUNK_PEEK(clunk_pool.searching);
}

// Whether a task that is queued now would go unnoticed.
static inline bool clunk_pool_needs_waking(void)
{
    return CLUNK_PEEK(clunk_pool.searching) == 0 && CLUNK_PEEK(clunk_pool.spare) > 0;
}

// Runs tasks until it has found none for a while. The thread counts as searching before and after.
typedef void ClunkSearch(ClunkWorker *worker);

// Makes the pool one smaller than `worker_count`. Quick if it is; otherwise waits for its threads.
void clunk_pool_resize(unsigned worker_count, ClunkSearch *search);

// Wakes or starts up to so many. If threads cannot be had, the pool stays smaller.
void clunk_pool_wake(unsigned count);

// Whether it has no thread, and can get none.
bool clunk_pool_is_empty(void);

// A thread of the pool has the program's mask of signals, and blocks the asynchronous ones too.
const sigset_t *clunk_program_signal_mask(void);
void clunk_reset_signal_mask(void);

// For the child of a fork, in which the threads start anew.
void clunk_pool_forget(void);
