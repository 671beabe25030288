// Runs tasks so that they can be dropped half way: after an abort, when their job moves to a
// device, or when the program jumps out of them.
//
// A task notices at its next fork or sync. It first waits for its own children, which may be using
// its variables, and then jumps to the start of its strand.
#pragma once

#include "threads/worker.h"

// A recursion gains nothing from forking at every level of a long chain, and each costs memory.
enum { CLUNK_MAX_FORKING_DEPTH = 1 << 17 };

// All of these are called within the scheduler.

// `place` is in the activation that the frame belongs to.
ClunkFrame *clunk_open_frame(ClunkWorker *worker, unsigned traits, const void *place);
// It has no children left.
void clunk_close_frame(ClunkWorker *worker, ClunkFrame *frame);

ClunkChild *clunk_allocate_child(const ClunkSpawn *spawn);
void clunk_release_child(ClunkChild *child);

// Takes one of the worker's own out of its queue. Returns false if a thief has it.
bool clunk_reclaim_child(ClunkWorker *worker, ClunkChild *child);
// Sets clunk_wants_tasks by the length of the queue, whose lock is held.
void clunk_update_wants(ClunkWorker *worker);
// The end of the calling worker's part in a child, which it must not touch again.
void clunk_leave_child(ClunkChild *child);

// Adds the views of the next stretch of the serial order. The first may be the leftmost strand's.
void clunk_merge_views(ClunkWorker *worker, ClunkViews **earlier, ClunkViews *later);
static inline void clunk_append_views(ClunkWorker *worker, ClunkViews **earlier, ClunkViews *later)
{
    if (*earlier == CLUNK_NO_VIEWS)
        *earlier = later;
    else if (later != CLUNK_NO_VIEWS)
        clunk_merge_views(worker, earlier, later);
}

// Calls the function within the scheduler. Returns false if it was dropped.
bool clunk_run_strand(ClunkWorker *worker, ClunkChild *child, void (*function)(void *),
                      void *argument);
// Runs a spawned child with its views, in a strand of its own.
void clunk_run_child_in_strand(ClunkWorker *worker, ClunkChild *child);

// Does not return if the worker's strand has been dropped.
void clunk_leave_if_dropped(ClunkWorker *worker);
static inline void clunk_check_strand(ClunkWorker *worker)
{
    if (__builtin_expect(CLUNK_PEEK(worker->must_check), 0))
        clunk_leave_if_dropped(worker);
}

// A child may have been dropped, and have left no result, before its parent has been alerted.
static inline void clunk_check_strand_after_sync(ClunkWorker *worker)
{
    const ClunkHostJob *job = worker->job;
    if (__builtin_expect(CLUNK_PEEK(job->is_cancelled) || CLUNK_PEEK(job->has_aborts), 0))
        clunk_leave_if_dropped(worker);
}

// Tells those that have not been delivered to stop.
void clunk_drop_children(ClunkFrame *frame);
// Drops the children of the innermost frame, waits for them, and closes it.
void clunk_drop_frame(ClunkWorker *worker);
// Likewise, but leaves it open.
void clunk_empty_frame(ClunkWorker *worker);

void clunk_cancel_job(ClunkHostJob *job);

// From now on, the other tasks of the worker's job stop for good at their next fork or sync.
// Returns false if another thread has already said so, of any job.
bool clunk_stop_other_tasks(const ClunkWorker *worker);

// In the child of a fork, whose other workers are gone. The program ends if it waits for one, or
// returns to one.
void clunk_note_lost_thieves(ClunkWorker *worker);
void clunk_check_thief(const ClunkChild *child);
