// The host runs the serial elision, whose entries count down and now and then call in here. The
// times between those polls bound the longest strand, and the stack shows the depth.
//
// A task without effects moves by starting again. Any other leaves its activations on the host, and
// the calls that they have yet to make become jobs. The innermost are tiny, so the trial first
// climbs: it times each call on the host, until one was long enough to have been worth sending. The
// calls after that are at the same level or above, so they are sent, until several prove trivial.
#include "policy/trial.h"

#include "jobs/hold.h"
#include "os/alternate_stack.h"
#include "os/preemption.h"
#include "policy/express.h"
#include "policy/offload.h"
#include "policy/policy.h"
#include "support/profile.h"
#include "support/sanitizer.h"
#include "support/settings.h"

#include <limits.h>
#include <math.h>
#include <setjmp.h>

// The number of calls between polls adapts, so that they come about this far apart.
#define POLL_MS 0.02
#define SUSPECT_MS 0.1
enum { FIRST_INTERVAL = 16, MAX_INTERVAL = 1 << 14 };
enum { MAX_TRIVIAL_JOBS = 4, MAX_SHORT_CALLS = 512 };

typedef enum { WATCHING, CLIMBING, SENDING } Phase;

typedef struct {
    ClunkBatch *batch;
    ClunkDossier *dossier;
    bool hides_loops;
    long forced_polls; // Under CLUNK_MOVE, those that are left before the move; otherwise 0.

    double start_ms, last_poll_ms, longest_ms;
    double offloaded_ms; // In jobs of its calls.
    long interval;
    size_t stack_bytes;
    const char *stack_base;

    Phase phase;
    double watch_start_ms;
    double break_even_ms; // For a call; 0 until the task has moved.
    unsigned misses;      // Trivial jobs or short calls in a row.
    bool can_restart;
    jmp_buf restart;
} Trial;

static CLUNK_THREAD_LOCAL Trial *current;

bool clunk_is_on_trial(void)
{
    return current != NULL;
}

void clunk_abandon_trial(void)
{
    current = NULL;
}

void clunk_trial_excuse(double start_ms)
{
    if (current)
        current->last_poll_ms += clunk_profile_now() - start_ms;
}

// A stretch with many calls may have been one long strand, but only by what it took too long.
static double take_time(Trial *trial)
{
    double now_ms = clunk_profile_now(), stretch_ms = now_ms - trial->last_poll_ms;
    double strand_ms = stretch_ms - (trial->interval > 1 ? 4 * POLL_MS : 0);
    if (strand_ms > SUSPECT_MS)
        strand_ms -= clunk_preempted_ms(now_ms);
    if (strand_ms > trial->longest_ms && !trial->hides_loops)
        trial->longest_ms = strand_ms;
    trial->last_poll_ms = now_ms;
    if (stretch_ms < POLL_MS / 2 && trial->interval < MAX_INTERVAL)
        trial->interval *= stretch_ms < POLL_MS / 16 ? 8 : 2;
    else if (stretch_ms > 2 * POLL_MS)
        trial->interval = (trial->interval + 3) / 4;
    return now_ms;
}

static double spent_ms(const Trial *trial)
{
    return trial->last_poll_ms - trial->start_ms - trial->offloaded_ms;
}

static double foreseen_ms(const Trial *trial)
{
    const ClunkBatch *batch = trial->batch;
    return batch->finished == 0 ? 0
                                : spent_ms(trial) * (double)(batch->count - batch->finished) /
                                      (double)batch->finished;
}

static bool is_parallel(const Trial *trial)
{
    return clunk_is_parallel(spent_ms(trial) + foreseen_ms(trial), trial->longest_ms,
                             trial->stack_bytes);
}

static bool has_proved_itself(Trial *trial)
{
    if (trial->forced_polls > 1) {
        trial->forced_polls--;
        return false;
    }
    if (trial->forced_polls)
        return true;
    if (!is_parallel(trial) ||
        !clunk_note_progress(trial->dossier, spent_ms(trial), foreseen_ms(trial)))
        return false;
    double work_ms = spent_ms(trial) + foreseen_ms(trial);
    if (work_ms < clunk_break_even_ms(trial->dossier, NULL, true))
        return false;
    double break_even_ms = clunk_batch_break_even_ms(trial->batch, trial->dossier, true);
    trial->last_poll_ms = clunk_profile_now();
    return work_ms >= break_even_ms;
}

static void run_on_host(const Trial *trial, ClunkTask call)
{
    clunk_countdown = trial->forced_polls ? 1 : trial->interval;
    call.entry->clunk_run_on_host(call.arguments, call.result);
}

static void enter_phase(Trial *trial, Phase phase)
{
    trial->misses = phase == trial->phase ? trial->misses : 0;
    trial->phase = phase;
    trial->watch_start_ms = trial->last_poll_ms = clunk_profile_now();
    clunk_countdown = phase == WATCHING ? trial->interval : 0;
}

static void send_call(Trial *trial, ClunkTask call)
{
    ClunkBatch *batch = clunk_batch_take();
    clunk_batch_add(batch, call.entry, call.arguments, (ClunkDestination){call.result, NULL});
    ClunkCosts costs;
    bool has_run = clunk_offload(batch, &costs);
    clunk_batch_release(batch);
    trial->offloaded_ms += costs.total_ms;
    bool is_trivial = !trial->forced_polls && !clunk_was_large(0, costs.running_ms);
    trial->misses = is_trivial ? trial->misses + 1 : 0;
    if (!has_run) {
        trial->forced_polls = 0;
        trial->break_even_ms = INFINITY;
    }
    enter_phase(trial, !has_run ? WATCHING : trial->misses < MAX_TRIVIAL_JOBS ? SENDING : CLIMBING);
}

// The call is watched in its turn, since it may be most of the job.
static void time_call(Trial *trial, ClunkTask call)
{
    unsigned short_calls = trial->misses + 1;
    enter_phase(trial, WATCHING);
    double start_ms = trial->watch_start_ms;
    run_on_host(trial, call);
    enter_phase(trial, CLIMBING);
    if (trial->last_poll_ms - start_ms >= trial->break_even_ms)
        enter_phase(trial, SENDING);
    else if ((trial->misses = short_calls) == MAX_SHORT_CALLS)
        enter_phase(trial, WATCHING);
}

static bool should_climb(Trial *trial)
{
    const char *frame = __builtin_frame_address(0);
    if (frame < trial->stack_base && (size_t)(trial->stack_base - frame) > trial->stack_bytes)
        trial->stack_bytes = (size_t)(trial->stack_base - frame);
    double now_ms = take_time(trial);
    if (trial->break_even_ms > 0)
        return now_ms - trial->watch_start_ms > trial->break_even_ms;
    if (!has_proved_itself(trial))
        return false;
    if (trial->can_restart && (trial->forced_polls || clunk_is_restart_cheap(spent_ms(trial))))
        _longjmp(trial->restart, 1);
    trial->break_even_ms = clunk_break_even_ms(trial->dossier, NULL, false);
    return true;
}

void clunk_trial_call(ClunkTask call)
{
    Trial *trial = current;
    if (trial->phase == WATCHING && should_climb(trial))
        enter_phase(trial, trial->forced_polls ? SENDING : CLIMBING);
    if (trial->phase == WATCHING)
        run_on_host(trial, call);
    else if (trial->phase == CLIMBING)
        time_call(trial, call);
    else
        send_call(trial, call);
}

// The start of a task counts as a call, so that tasks that call no entry are polled too.
static void run_tasks(Trial *trial)
{
    ClunkBatch *batch = trial->batch;
    clunk_countdown = trial->forced_polls ? 1 : trial->interval;
    while (batch->finished < batch->count) {
        if (batch->finished > 0 && --clunk_countdown <= 0) {
            take_time(trial);
            if (has_proved_itself(trial))
                return;
            clunk_countdown = trial->forced_polls ? 1 : trial->interval;
        }
        ClunkTask task = clunk_batch_next(batch);
        const ClunkDossier *dossier = clunk_dossier_of(task.entry);
        // The sanitizer would not clear its marks on the frames that a restart drops.
        trial->can_restart = dossier && dossier->entry->clunk_traits & CLUNK_IS_RESTARTABLE &&
                             !clunk_has_address_sanitizer();
        task.entry->clunk_run_on_host(task.arguments, task.result);
        clunk_batch_deliver_next(batch);
        if (trial->break_even_ms > 0)
            return;
    }
}

static void run_until_moved(void *argument)
{
    Trial *trial = argument;
    trial->stack_base = __builtin_frame_address(0);
    if (_setjmp(trial->restart) == 0)
        run_tasks(trial);
}

static bool hides_loops(const ClunkBatch *batch)
{
    for (size_t i = 0; i < batch->entry_count; i++) {
        const ClunkDossier *dossier = clunk_dossier_of(batch->entries[i]);
        if (dossier && dossier->entry->clunk_traits & CLUNK_HIDES_LOOPS)
            return true;
    }
    return false;
}

// Leaves the jump buffer alone: clearing it would be much of a small job's cost.
static void begin_trial(Trial *trial, ClunkBatch *batch, ClunkDossier *dossier)
{
    __builtin_memset(trial, 0, offsetof(Trial, restart));
    trial->batch = batch;
    trial->dossier = dossier;
    trial->hides_loops = hides_loops(batch);
    trial->forced_polls = clunk_settings()->move_after;
    trial->interval = batch->count > 1 ? 1 : FIRST_INTERVAL;
    trial->start_ms = trial->last_poll_ms = clunk_profile_now();
    clunk_forget_preemptions(trial->start_ms);
}

void clunk_run_trial(ClunkBatch *batch, ClunkDossier *dossier)
{
    bool was_holding = clunk_hold_suspend();
    Trial trial;
    begin_trial(&trial, batch, dossier);
    current = &trial;
    clunk_on_host++;
    clunk_run_on_alternate_stack(run_until_moved, &trial);
    clunk_on_host--;
    current = NULL;
    clunk_countdown = 0;
    clunk_hold_resume(was_holding);

    bool has_moved = trial.break_even_ms > 0 || batch->finished < batch->count;
    take_time(&trial);
    double spent = spent_ms(&trial), foreseen = foreseen_ms(&trial);
    clunk_note_duration(dossier, spent, 0);
    clunk_note_host_job(dossier, has_moved || is_parallel(&trial), spent,
                        has_moved && foreseen == 0 ? 0 : spent + foreseen);
    clunk_report_job(false, trial.start_ms + trial.offloaded_ms);
    ClunkCosts costs;
    if (batch->finished < batch->count && clunk_offload(batch, &costs))
        clunk_note_device_job(dossier, costs.total_ms, costs.running_ms);
    else if (trial.offloaded_ms > 0)
        clunk_note_moved_job(dossier);
}
