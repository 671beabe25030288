#include "policy/express.h"

#include "jobs/hold.h"
#include "support/profile.h"
#include "support/settings.h"

#include <time.h>

#define TINY_TASK_MS 0.002
#define TINY_LOOP_MS 0.01
enum { STREAK = 32, MAX_CALLS = 2048 };

static CLUNK_THREAD_LOCAL ClunkDossier *running;

static void set_streak(ClunkDossier *dossier, unsigned streak)
{
    atomic_store_explicit(&dossier->tiny_streak, streak, memory_order_relaxed);
}

// A profile has every job's time, and a forced move has to find its poll.
void clunk_note_duration(ClunkDossier *dossier, double duration_ms, unsigned long count)
{
    bool is_tiny = duration_ms < (count ? TINY_LOOP_MS : TINY_TASK_MS) && !clunk_profile_is_on() &&
                   !clunk_settings()->move_after;
    unsigned streak = dossier->tiny_streak;
    set_streak(dossier, !is_tiny ? 0 : streak < STREAK ? streak + 1 : STREAK);
    if (is_tiny && (streak == 0 || count > dossier->tiny_count))
        atomic_store_explicit(&dossier->tiny_count, count, memory_order_relaxed);
}

bool clunk_goes_express(const ClunkDossier *dossier)
{
    if (!dossier || dossier->tiny_streak < STREAK || clunk_has_residents())
        return false;
    CLUNK_SETTLE();
    return true;
}

void clunk_run_express(ClunkDossier *dossier, ClunkTask task)
{
    running = dossier;
    clunk_countdown = MAX_CALLS;
    clunk_on_host++;
    task.entry->clunk_run_on_host(task.arguments, task.result);
    clunk_on_host--;
    clunk_countdown = 0;
    running = NULL;
}

// The calls that its activations have yet to make become jobs of their own.
void clunk_interrupt_express(void)
{
    if (running)
        set_streak(running, 0);
    clunk_countdown = 0;
}

bool clunk_loop_goes_express(const ClunkDossier *dossier, unsigned long count)
{
    return dossier && dossier->tiny_streak == STREAK && count / 2 <= dossier->tiny_count;
}

// The coarse clock costs almost nothing. If it has ticked, the entry's next loop is timed.
void clunk_end_express_loop(ClunkDossier *dossier)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (now.tv_nsec == dossier->last_tick)
        return;
    dossier->last_tick = now.tv_nsec;
    set_streak(dossier, STREAK - 1);
}
