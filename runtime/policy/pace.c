// The program's code calls the runtime in this order, and keeps the loop's ClunkPace:
//
// 1. clunk_call, with the whole loop. That ends in clunk_leave_loop_to_host, or else runs it.
// 2. clunk_next_stretch, until no iterations are left or the loop is told to move.
// 3. In that case clunk_call, with the rest. If clunk_loop_moves declines, step 2 goes on.
//
// clunk_call is not given the pace, so two notes pass between the steps. Each is read by the very
// next step, before any iteration runs, so nested loops can share them.
#include "policy/pace.h"

#include "jobs/hold.h"
#include "os/crashes.h"
#include "policy/express.h"
#include "policy/offload.h"
#include "policy/policy.h"
#include "policy/trial.h"
#include "support/profile.h"
#include "support/settings.h"

// Long enough for a look at the clock not to matter.
#define STRETCH_MS 0.05

// From step 1 to step 2: whether the hold is to resume if the loop moves.
static CLUNK_THREAD_LOCAL bool was_holding;

typedef struct {
    const ClunkPace *pace;
    unsigned long left; // Iterations.
} Remainder;

// From step 2 to step 3. Has no pace at other times.
static CLUNK_THREAD_LOCAL Remainder leaving;

static double spent_ms(const ClunkPace *pace)
{
    return pace->clunk_last_look - pace->clunk_start;
}

static double iteration_ms(const ClunkPace *pace)
{
    return spent_ms(pace) / (double)pace->clunk_done;
}

static double left_ms(Remainder rest)
{
    return iteration_ms(rest.pace) * (double)rest.left;
}

static double whole_ms(Remainder rest)
{
    return spent_ms(rest.pace) + left_ms(rest);
}

void clunk_leave_loop_to_host(void)
{
    was_holding = clunk_hold_suspend();
}

static void note_end(ClunkDossier *dossier, const ClunkPace *pace, bool is_parallel, double work_ms)
{
    clunk_note_host_job(dossier, is_parallel, spent_ms(pace), work_ms);
    clunk_report_job(false, pace->clunk_start);
    clunk_trial_excuse(pace->clunk_start);
}

bool clunk_loop_moves(const ClunkBatch *batch, ClunkDossier *dossier)
{
    Remainder rest = leaving;
    leaving.pace = NULL;
    if (!rest.pace || (!clunk_settings()->move_after &&
                       left_ms(rest) < clunk_batch_break_even_ms(batch, dossier, true)))
        return false;
    note_end(dossier, rest.pace, true, whole_ms(rest));
    clunk_hold_resume(rest.pace->clunk_hold_state);
    return true;
}

static bool is_parallel(const ClunkDossier *dossier, const ClunkPace *pace, unsigned long count)
{
    bool is_nest = dossier->entry->clunk_traits & CLUNK_HIDES_LOOPS;
    double each_ms = iteration_ms(pace);
    // Unlike a recursion, a loop has one strand on its longest path.
    return clunk_is_parallel(each_ms * (double)count, is_nest ? 0 : each_ms / 3, 0);
}

static bool should_move(ClunkDossier *dossier, Remainder rest)
{
    if (clunk_settings()->move_after)
        return !dossier->is_unsuited;
    // The first moments are mostly cache misses and page faults.
    return spent_ms(rest.pace) > STRETCH_MS / 2 && is_parallel(dossier, rest.pace, rest.left) &&
           clunk_note_progress(dossier, spent_ms(rest.pace), left_ms(rest)) &&
           left_ms(rest) > clunk_break_even_ms(dossier, NULL, true);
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
    double each_ms = dossier->iteration_ms;
    return each_ms > 0 ? at_most(STRETCH_MS / each_ms, count / 16) : 1;
}

static unsigned long later_stretch(const ClunkPace *pace, double last_ms, unsigned long left)
{
    double growth = last_ms > STRETCH_MS / 32 ? STRETCH_MS / last_ms : 32;
    return at_most(growth * (double)pace->clunk_stretch, left);
}

static void finish_on_host(ClunkDossier *dossier, const ClunkPace *pace)
{
    atomic_store_explicit(&dossier->iteration_ms, iteration_ms(pace), memory_order_relaxed);
    clunk_note_duration(dossier, spent_ms(pace), pace->clunk_done);
    note_end(dossier, pace, is_parallel(dossier, pace, pace->clunk_done), spent_ms(pace));
}

static unsigned long next_timed_stretch(ClunkDossier *dossier, ClunkPace *pace, unsigned long left)
{
    pace->clunk_moves = false;
    if (!clunk_may_choose(dossier) || !clunk_has_device())
        return left;

    double now_ms = clunk_profile_now(), last_ms = now_ms - pace->clunk_last_look;
    pace->clunk_last_look = now_ms;
    pace->clunk_done += pace->clunk_stretch;
    if (pace->clunk_done == 0) {
        pace->clunk_start = now_ms;
        return pace->clunk_stretch = left ? first_stretch(dossier, left) : 0;
    }
    if (left == 0) {
        finish_on_host(dossier, pace);
        return 0;
    }
    Remainder rest = {pace, left};
    if (!should_move(dossier, rest))
        return pace->clunk_stretch = later_stretch(pace, last_ms, left);
    leaving = rest;
    clunk_note_duration(dossier, whole_ms(rest) + STRETCH_MS, 0);
    pace->clunk_moves = true;
    pace->clunk_stretch = 1; // Which the host runs if the loop does not move after all.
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

int clunk_begin_loop(void)
{
    static const char without_pace;
    bool outermost = !clunk_host_loop;
    if (outermost)
        clunk_host_loop = &without_pace;
    return outermost;
}

void clunk_end_loop(int outermost)
{
    if (outermost)
        clunk_host_loop = NULL;
}
