#include "schedule/pace.h"

#include "schedule/crashes.h"
#include "schedule/express.h"
#include "schedule/hold.h"
#include "schedule/offload.h"
#include "schedule/policy.h"
#include "schedule/trial.h"
#include "support/profile.h"
#include "support/settings.h"

// Long enough for a look at the clock not to matter.
#define STRETCH_MS 0.05

// The loop that has just been told to move.
static CLUNK_THREAD_LOCAL struct {
    const ClunkPace *pace;
    double left_ms, work_ms;
} moving;

// Of the loop that has just been left to the host.
static CLUNK_THREAD_LOCAL bool was_holding;

void clunk_leave_loop_to_host(void)
{
    was_holding = clunk_hold_suspend();
}

static void note_end(ClunkDossier *dossier, const ClunkPace *pace, bool is_parallel, double work_ms)
{
    clunk_note_host_job(dossier, is_parallel, pace->clunk_last_look - pace->clunk_start, work_ms);
    clunk_report_job(false, pace->clunk_start);
    clunk_trial_excuse(pace->clunk_start);
}

bool clunk_loop_moves(const ClunkBatch *batch, ClunkDossier *dossier)
{
    const ClunkPace *pace = moving.pace;
    moving.pace = NULL;
    if (!pace || (!clunk_settings()->move_after &&
                  moving.left_ms < clunk_batch_break_even_ms(batch, dossier, true)))
        return false;
    note_end(dossier, pace, true, moving.work_ms);
    clunk_hold_resume(pace->clunk_hold_state);
    return true;
}

static bool is_parallel(const ClunkDossier *dossier, double iteration_ms, unsigned long count)
{
    bool is_nest = dossier->summary.clunk_traits & CLUNK_HIDES_LOOPS;
    // Unlike a recursion, a loop has one strand on its longest path.
    return clunk_is_parallel(iteration_ms * (double)count, is_nest ? 0 : iteration_ms / 3, 0);
}

static bool should_move(ClunkDossier *dossier, const ClunkPace *pace, unsigned long left)
{
    double spent_ms = pace->clunk_last_look - pace->clunk_start;
    double iteration_ms = spent_ms / (double)pace->clunk_done;
    moving.left_ms = iteration_ms * (double)left;
    moving.work_ms = spent_ms + moving.left_ms;
    if (clunk_settings()->move_after)
        return !dossier->is_unsuited;
    // The first moments are mostly cache misses and page faults.
    return spent_ms > STRETCH_MS / 2 && is_parallel(dossier, iteration_ms, left) &&
           clunk_note_progress(dossier, spent_ms, moving.left_ms) &&
           moving.left_ms > clunk_break_even_ms(dossier, NULL, true);
}

static unsigned long at_most(double wanted, unsigned long most)
{
    return wanted < 1 || most == 0 ? 1 : wanted < (double)most ? (unsigned long)wanted : most;
}

// The iterations may be far longer than the last loop's, so that is trusted for only a part.
static unsigned long first_stretch(const ClunkDossier *dossier, unsigned long count)
{
    if (clunk_settings()->move_after)
        return at_most((double)clunk_settings()->move_after, count);
    double iteration_ms = dossier->iteration_ms;
    return iteration_ms > 0 ? at_most(STRETCH_MS / iteration_ms, count / 16) : 1;
}

static unsigned long later_stretch(const ClunkPace *pace, double last_ms, unsigned long left)
{
    double growth = last_ms > STRETCH_MS / 32 ? STRETCH_MS / last_ms : 32;
    return at_most(growth * (double)pace->clunk_stretch, left);
}

static unsigned long next_timed_stretch(ClunkDossier *dossier, ClunkPace *pace, unsigned long left)
{
    pace->clunk_moves = false;
    if (!clunk_may_choose(dossier) || !clunk_has_device())
        return left;

    double now_ms = clunk_profile_now(), last_ms = now_ms - pace->clunk_last_look;
    pace->clunk_last_look = now_ms;
    pace->clunk_done += pace->clunk_stretch;
    pace->clunk_moves = pace->clunk_done > 0 && left > 0 && should_move(dossier, pace, left);
    if (pace->clunk_moves) {
        moving.pace = pace;
        clunk_note_duration(dossier, moving.work_ms + STRETCH_MS, 0);
        pace->clunk_stretch = 1; // Which the host runs if the loop does not move after all.
        return 0;
    }
    if (pace->clunk_done == 0) {
        pace->clunk_start = now_ms;
        return pace->clunk_stretch = left ? first_stretch(dossier, left) : 0;
    }
    if (left > 0)
        return pace->clunk_stretch = later_stretch(pace, last_ms, left);
    double spent_ms = now_ms - pace->clunk_start,
           iteration_ms = spent_ms / (double)pace->clunk_done;
    atomic_store_explicit(&dossier->iteration_ms, iteration_ms, memory_order_relaxed);
    clunk_note_duration(dossier, spent_ms, pace->clunk_done);
    note_end(dossier, pace, is_parallel(dossier, iteration_ms, pace->clunk_done), spent_ms);
    return 0;
}

static unsigned long choose_stretch(const ClunkEntry *entry, ClunkPace *pace, unsigned long span,
                                    long stride)
{
    unsigned long step = stride < 0 ? -(unsigned long)stride : (unsigned long)stride;
    unsigned long left = step <= 1 || span == 0 ? span : (span - 1) / step + 1;
    ClunkDossier *dossier = clunk_dossier_of(entry);
    bool is_untimed = pace->clunk_start == 0;
    pace->clunk_hold_state |= is_untimed && was_holding;
    was_holding = false;
    if (is_untimed && pace->clunk_stretch > 0) {
        clunk_end_express_loop(dossier);
        return left;
    }
    if (is_untimed && clunk_loop_goes_express(dossier, left))
        return pace->clunk_stretch = left;
    return next_timed_stretch(dossier, pace, left);
}

unsigned long clunk_next_stretch(const ClunkEntry *entry, ClunkPace *pace, unsigned long span,
                                 long stride)
{
    unsigned long stretch = choose_stretch(entry, pace, span, stride);
    if (!clunk_host_loop || clunk_host_loop == pace)
        clunk_host_loop = stretch ? pace : NULL;
    return stretch;
}
