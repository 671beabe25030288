#include "threads/watcher.h"

#include "os/futex.h"
#include "os/in_runtime.h"
#include "support/clock.h"
#include "support/own_threads.h"
#include "threads/context.h"
#include "threads/strand.h"

// In nanoseconds.
enum { OPEN_AFTER = 100000, SHORT_TICK = 200000, LONG_TICK = 4000000, SLEEP_AFTER = 20000000 };
enum { REMIND_AFTER = 100000000 };

enum { ABSENT, AWAKE, ASLEEP, ENDING, IMPOSSIBLE };

static ClunkWatcher *const watcher = &clunk_scheduler.watcher;

static void consult_monitor(ClunkWorker *root, uint64_t now)
{
    ClunkHostJob *job = &root->own_job;
    ClunkJobPlan plan = job->plan;
    unsigned long serial = job->serial;
    double elapsed_ms = 1e-6 * (double)(now - job->start);
    double done =
        root->loop_progress ? (double)*root->loop_progress / (double)root->loop_chunks : 0;
    bool is_busy =
        2 * (clunk_scheduler.idle.searching + clunk_scheduler.idle.spare) < job->worker_count;
    bool is_loop = root->loop_progress != NULL;
    clunk_spin_unlock(&root->lock);
    bool stops = plan.monitor(plan.site, elapsed_ms, done, is_busy);
    clunk_spin_lock(&root->lock);
    if (!stops || job->serial != serial || !root->is_in_job)
        return;
    if (is_loop) {
        job->should_stop = true;
    } else if (plan.is_restartable) {
        job->is_cancelled = true;
        clunk_spin_unlock(&root->lock);
        clunk_alert_workers();
        clunk_spin_lock(&root->lock);
    }
}

// Returns how soon the root needs another look, or 0 if it does not.
static uint64_t inspect(ClunkWorker *root)
{
    clunk_spin_lock(&root->lock);
    ClunkHostJob *job = &root->own_job;
    uint64_t now = clunk_nanoseconds(), age = now - job->start;
    bool is_closed = (!root->is_open || job->wakes_at) && job->worker_count > 1;
    bool opens = root->is_in_job && is_closed && age > OPEN_AFTER && now > job->wakes_at;
    bool is_recent = root->is_in_job || age < SLEEP_AFTER;
    bool is_followed = job->plan.monitor || job->needs_reminders;
    bool reminds = root->is_in_job && job->needs_reminders && age > REMIND_AFTER;
    uint64_t tick = !is_recent ? 0 : is_closed ? SHORT_TICK : is_followed ? LONG_TICK : 0;
    if (opens) {
        root->is_open = true;
        job->wakes_at = 0;
        clunk_set_wants_tasks(root, true);
    }
    if (root->is_in_job && job->plan.monitor && age > LONG_TICK / 2)
        consult_monitor(root, now);
    clunk_spin_unlock(&root->lock);
    if (opens)
        clunk_wake_threads(1);
    if (reminds)
        clunk_remind_workers();
    return tick;
}

static uint64_t inspect_roots(void)
{
    uint64_t soonest = 0;
    for (unsigned i = clunk_listed_workers(); i-- > 0;) {
        uint64_t tick = clunk_worker_at(i)->number == 0 ? inspect(clunk_worker_at(i)) : 0;
        if (tick && (!soonest || tick < soonest))
            soonest = tick;
    }
    return soonest;
}

static bool change_state(unsigned from, unsigned to)
{
    return atomic_compare_exchange_strong(&watcher->state, &from, to);
}

static void *watch(void *unused)
{
    (void)unused;
    clunk_reset_float_state();
    while (!change_state(ENDING, ABSENT)) {
        uint64_t tick = inspect_roots();
        if (tick)
            clunk_futex_wait(&watcher->state, AWAKE, tick);
        else if (change_state(AWAKE, ASLEEP) && !inspect_roots())
            clunk_futex_wait(&watcher->state, ASLEEP, 0);
        change_state(ASLEEP, AWAKE);
    }
    return NULL;
}

bool clunk_watcher_is_awake(void)
{
    return CLUNK_PEEK(watcher->state) == AWAKE;
}

bool clunk_wake_watcher(void)
{
    if (change_state(ASLEEP, AWAKE)) {
        clunk_futex_wake(&watcher->state, 1);
    } else if (change_state(ABSENT, AWAKE)) {
        int program_errno = errno;
        pthread_t thread;
        clunk_enter_runtime();
        if (clunk_start_thread(&thread, watch, NULL))
            pthread_detach(thread);
        else
            watcher->state = IMPOSSIBLE;
        clunk_leave_runtime();
        errno = program_errno;
    }
    return watcher->state == AWAKE || watcher->state == ASLEEP;
}

void clunk_end_watcher(void)
{
    while (watcher->state == AWAKE || watcher->state == ASLEEP)
        if (change_state(AWAKE, ENDING) || change_state(ASLEEP, ENDING))
            clunk_futex_wake(&watcher->state, 1);
}

void clunk_forget_watcher(void)
{
    watcher->state = ABSENT;
}
