#include "threads/process.h"

#include "os/crashes.h"
#include "threads/frames.h"
#include "threads/host_job.h"
#include "threads/pool.h"
#include "threads/strand.h"
#include "threads/watcher.h"

#include <pthread.h>
#include <unistd.h>

// ==== fork ====

// In the serial elision a driver's children have run by now, so the new process has their results.
static void before_fork(void)
{
    ClunkWorker *worker = clunk_worker;
    if (!worker)
        return;
    if (!clunk_in_task && worker->frames && !worker->is_scheduling)
        clunk_finish_drivers_children();
    clunk_spin_lock(&worker->lock);
}

static void after_fork_in_parent(void)
{
    if (clunk_worker)
        clunk_spin_unlock(&clunk_worker->lock);
}

static void after_fork_in_child(void)
{
    after_fork_in_parent();
    if (clunk_worker) {
        clunk_note_lost_thieves(clunk_worker);
        clunk_worker->is_open = false;
    }
    clunk_forget_other_workers();
    clunk_forget_other_roots();
    clunk_forget_watcher();
    clunk_pool_forget();
}

static void register_handlers(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    clunk_end_pool_with_program();
}

void clunk_prepare_threads(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
}

// ==== exit ====

// The C library runs each handler once, so a second exit would end the process before the first
// had flushed its streams.
void clunk_threads_prepare_exit(void)
{
    if (!clunk_host_job_is_active())
        return;
    if (!clunk_stop_other_tasks())
        for (;;)
            pause();
    // The jobs of exit handlers run here, serially.
    clunk_worker->strand = NULL;
    clunk_in_task = clunk_is_alone = true;
    clunk_grouping = 0;
    clunk_views = NULL;
    clunk_ignore_other_crashes();
}

// ==== longjmp ====

static bool is_on_stack_of_tasks(uintptr_t target)
{
    for (unsigned i = clunk_listed_workers(); i-- > 0;)
        if (clunk_worker_at(i)->number > 0 && clunk_range_has(clunk_worker_at(i)->stack, target))
            return true;
    return clunk_range_has(clunk_worker->job->root->stack, target);
}

// Stacks grow downwards. A root may have had to run its tasks on its own.
static bool stays_in_strand(const ClunkWorker *worker, uintptr_t target)
{
    if (!worker->strand)
        return true;
    bool is_on_same_stack =
        !clunk_range_size(worker->stack) || clunk_range_has(worker->stack, target);
    return is_on_same_stack && target < (uintptr_t)worker->strand;
}

static _Noreturn void leave_job(ClunkWorker *worker, ClunkJump jump)
{
    ClunkHostJob *job = worker->job;
    clunk_spin_lock(&job->root->lock);
    if (!job->jump.function)
        job->jump = jump;
    clunk_spin_unlock(&job->root->lock);
    clunk_cancel_job(job);
    clunk_leave_if_dropped(worker);
    __builtin_unreachable();
}

void clunk_threads_prepare_jump(ClunkJump jump, uintptr_t target)
{
    ClunkWorker *worker = clunk_worker;
    if (!target || !worker || !worker->job)
        return;
    bool stays = stays_in_strand(worker, target);
    const ClunkFrame *floor = worker->strand ? worker->strand->frames : NULL;
    if (stays && (worker->frames == floor || (uintptr_t)worker->frames->place >= target))
        return;
    if (worker->is_scheduling)
        clunk_end_at_once(
            "a signal handler jumped out of the scheduler; let it set a flag instead");
    if (!stays && is_on_stack_of_tasks(target))
        clunk_end_at_once("a task jumped into one that spawned it; let it return instead");
    clunk_enter_scheduler(worker);
    if (!stays)
        leave_job(worker, jump);
    while (worker->frames != floor && (uintptr_t)worker->frames->place < target)
        clunk_drop_frame(worker);
    if (clunk_host_job_is_finished())
        clunk_host_job_end();
    clunk_leave_scheduler(worker);
}
