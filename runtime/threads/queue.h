// A worker's own end of its queue, which it uses within the scheduler. steal.c has the other.
//
// Note [Private children]
//
// The lock is a quarter of what a fork costs. So a worker that forks rapidly, and has a reserve on
// offer, keeps newer children in a *private* queue. At its next fork or sync after the reserve has
// run low, it publishes them all.
#pragma once

#include "threads/throttle.h"

// A recursion gains nothing from forking at every level of a long chain, and each costs memory.
enum { CLUNK_MAX_FORKING_DEPTH = 1 << 17 };

// Sets clunk_wants_tasks by the length of the queue, whose lock is held.
static inline void clunk_update_wants(ClunkWorker *worker)
{
    bool is_short = !clunk_has_surplus(worker, 0) && CLUNK_PEEK(worker->is_open) &&
                    worker->depth < CLUNK_MAX_FORKING_DEPTH;
    bool wants = __builtin_expect(is_short, 1) || !clunk_thread.clunk_in_task ||
                 CLUNK_PEEK(worker->must_check) ||
                 (worker->number == 0 && worker->job->plan.fork_limit);
    worker->has_enough = !wants;
    __atomic_store_n(&clunk_thread.clunk_wants_tasks, (char)wants, __ATOMIC_RELAXED);
}

// Needs the lock.
static inline void clunk_publish_children(ClunkWorker *worker)
{
    for (ClunkChild *child; __builtin_expect((child = worker->private_queue.oldest) != NULL, 0);) {
        clunk_dequeue(&worker->private_queue, child);
        clunk_enqueue(&worker->queue, child, CLUNK_PUBLIC);
    }
}

// Without the lock, clunk_wants_tasks cannot be changed, so it has to stay true.
static inline bool clunk_may_stay_private(const ClunkWorker *worker)
{
    return CLUNK_PEEK(worker->queue.length) >= worker->period.public_reserve &&
           clunk_queued_children(worker) + 1 < CLUNK_PEEK(worker->limit) &&
           __atomic_load_n(&clunk_thread.clunk_wants_tasks, __ATOMIC_RELAXED);
}

// Queues a child in public, and sees to it that a thief will come.
static inline __attribute__((always_inline)) void clunk_offer_child(ClunkWorker *worker,
                                                                    ClunkChild *child)
{
    clunk_spin_lock(&worker->lock);
    clunk_publish_children(worker);
    clunk_enqueue(&worker->queue, child, CLUNK_PUBLIC);
    clunk_update_wants(worker);
    bool wakes =
        clunk_threads_need_waking() && CLUNK_PEEK(worker->is_open) && !worker->own_job.wakes_at;
    clunk_spin_unlock(&worker->lock);
    if (wakes)
        clunk_wake_threads(1);
}

// Takes a child back. Returns false if a thief has it.
static inline __attribute__((always_inline)) bool clunk_reclaim_child(ClunkWorker *worker,
                                                                      ClunkChild *child)
{
    // Pairs with clunk_dequeue, so that the thief's name is seen.
    ClunkQueueing queueing = atomic_load_explicit(&child->queueing, memory_order_acquire);
    if (queueing == CLUNK_NOT_QUEUED)
        return false;
    if (queueing == CLUNK_PRIVATE && clunk_may_stay_private(worker)) {
        clunk_dequeue(&worker->private_queue, child);
        return true;
    }
    clunk_spin_lock(&worker->lock);
    clunk_publish_children(worker);
    bool is_there = CLUNK_PEEK(child->queueing);
    if (is_there)
        clunk_dequeue(&worker->queue, child);
    clunk_update_wants(worker);
    clunk_spin_unlock(&worker->lock);
    return is_there;
}
