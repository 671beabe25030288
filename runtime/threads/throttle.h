// How much each worker forks.
//
// Note [How short]
//
// A serial activation hides its remaining work until it returns. In a bushy recursion that does no
// harm, and a few tasks on offer are enough. In a deep and narrow one, nearly every spawn has to
// fork. So each worker adapts its limit, after each *period* of forks: up while others are short of
// work, and down whenever forking takes half of its time.
//
// Note [Fine grain]
//
// Where a job is a long series of tiny recursions, the queue keeps running empty, and the others
// are always short of work. Their thefts then make forks so slow that the tasks no longer look
// tiny. So a worker that cannot feed the others now and then *hides* its queue from them, to
// *sample* its forks alone. If its forks prove costly though its queue does not grow, its grain is
// *fine*. It then offers one task at a time, and keeps its queue hidden for as long as it keeps
// forking rapidly. Long children hold that up, and so are stolen after all.
//
// Nor must thieves take a child that its parent is just about to run, or a chain of spawns would
// move to another worker at every level. So a worker that forks rapidly among hungry ones hides
// the first child of its empty queue for a moment.
#pragma once

#include "threads/context.h"

enum { CLUNK_PERIOD = 64 };

// Forks a child that does nothing, and joins it.
typedef void ClunkEmptyFork(ClunkWorker *worker);

// All of these are called within the scheduler.

void clunk_start_throttling(ClunkWorker *worker);
void clunk_end_period(ClunkWorker *worker, const ClunkFrame *frame, const ClunkSite *site,
                      ClunkEmptyFork *fork_nothing);
// Shows the queue again, and ends the verdict that the worker's grain is fine.
void clunk_admit_thieves(ClunkWorker *worker);

void clunk_hide_queue_briefly(ClunkWorker *worker);

static inline unsigned clunk_queued_children(const ClunkWorker *worker)
{
    return CLUNK_PEEK(worker->queue.length) + CLUNK_PEEK(worker->private_queue.length);
}

// Before the child is queued. A parent that may wait for it needs a thief at once.
static inline void clunk_announce_fork(ClunkWorker *worker, const ClunkFrame *frame)
{
    if (frame->traits & CLUNK_MAY_WAIT)
        clunk_admit_thieves(worker);
    else if (worker->period.is_contended && !clunk_queued_children(worker) &&
             !CLUNK_PEEK(worker->hidden_until))
        clunk_hide_queue_briefly(worker);
}

// Returns true if the fork is the last of its period.
static inline bool clunk_count_fork(ClunkWorker *worker)
{
    worker->period.starved_forks += clunk_hungry_workers() > 0;
    return ++worker->forks % CLUNK_PERIOD == 0;
}

// Whether the queue has so many tasks more than the worker should offer.
static inline bool clunk_has_surplus(const ClunkWorker *worker, unsigned surplus)
{
    unsigned length = clunk_queued_children(worker), enough = CLUNK_PEEK(worker->limit) + surplus;
    return __builtin_expect(length >= enough, 0) &&
           (worker->period.is_fine || length >= enough + clunk_hungry_workers());
}
