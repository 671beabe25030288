// What a job takes on the device is unknown until one has run there, and finding out may cost more
// than the threads would have taken. So the program keeps an account. Its work earns *credit*, a
// small share of its time. A job whose gain is not certain needs enough credit for the worst case,
// and has a deadline. What jobs gain or lose on the device is added to the credit, and each time
// that runs out is a *setback*, after which it is earned more slowly.
#include "policy/policy.h"

#include "jobs/readiness.h"
#include "jobs/residents.h"
#include "os/process/debugger.h"
#include "os/small_file.h"
#include "support/recorder.h"
#include "support/sanitizer.h"
#include "support/settings.h"
#include "threads/count.h"

#include <stdlib.h>
#include <unistd.h>

// Below this, no device can make up for a launch and a wait.
enum { LEAST_JOB_NANOSECONDS = 40000 };
#define LEAST_JOB_MS (1e-6 * LEAST_JOB_NANOSECONDS)

#define CREDIT_SHARE 0.06
// Of the work so far, or of the last run's.
#define MOST_CREDIT_SHARE 0.5
enum { MAX_SETBACKS = 5 };

// A build is of no use unless the program's work outlasts opening a device. It takes a core, and
// is too late for a short run, so then it is put off until the end.
#define BUILD_AFTER_MS 250.0
#define SHORT_RUN_MS 1000.0
// Until then, even looking for a device would show in the program's time.
#define LOOK_AFTER_MS 50.0
// The device has to be this much faster, since the times are noisy.
#define MARGIN 0.9
// The threads run a job again, to see whether it has changed, once the device has spent this many
// times what that costs.
enum { RECHECK_FACTOR = 32 };

static double larger(double first, double second)
{
    return first > second ? first : second;
}

static double smaller(double first, double second)
{
    return first < second ? first : second;
}

static bool refuse(ClunkProfile *profile, const char *reason)
{
    atomic_store_explicit(&profile->reason, reason, memory_order_relaxed);
    return false;
}

// Why only a named device may run it, if so.
static const char *objection_to(const ClunkEntry *entry)
{
    if (entry->clunk_module->clunk_needs & CLUNK_RUNS_BY_LEVELS)
        return "the levels schedule needs a named device";
    if (entry->clunk_needs & CLUNK_NEEDS_WORKER_NUMBERS)
        return "it asks for worker numbers";
    if (entry->clunk_needs & CLUNK_NEEDS_EXACT_MATH)
        return "it calls libm, and was compiled without -fapprox-func";
    if (entry->clunk_needs & CLUNK_IS_PROFILED)
        return "it counts for a profile";
    if (clunk_tasks_are_sanitized())
        return "AddressSanitizer checks only the host";
    if (clunk_has_debugger())
        return "a debugger sees only the host";
    return NULL;
}

bool clunk_is_candidate(ClunkProfile *profile)
{
    const ClunkEntry *entry = profile->entry;
    if (!entry)
        return refuse(profile, profile->site->clunk_obstacle
                                   ? profile->site->clunk_obstacle
                                   : "a driver's children are not for a device");
    if (clunk_settings()->host_only)
        return refuse(profile, "the device is set to 'host'");
    if (objection_to(entry))
        return refuse(profile, objection_to(entry));
    if (profile->is_unsuited)
        return refuse(profile, "a job has done what no device can");
    if (clunk_thread_count() == 1 && clunk_thread_count_is_chosen())
        return refuse(profile, "one worker keeps the serial order");
    return !clunk_is_known_to_lack_device(entry) || refuse(profile, "there is no GPU for it");
}

// ==== The account ====

static void add_credit(ClunkHistory *history, double ms)
{
    ClunkAccount *account = &history->account;
    double most = MOST_CREDIT_SHARE * larger(account->work_ms, history->expected_work_ms);
    account->credit_ms = smaller(account->credit_ms + ms, larger(most, account->credit_ms));
}

static void add_work(ClunkHistory *history, double ms)
{
    history->account.work_ms += ms;
    add_credit(history, CREDIT_SHARE * ms / (1 << history->account.setbacks));
}

// The work that the last run promises may be borrowed against.
static double credit_ms(const ClunkHistory *history)
{
    const ClunkAccount *account = &history->account;
    double promised_ms = larger(history->expected_work_ms - account->work_ms, 0);
    return account->credit_ms + CREDIT_SHARE * promised_ms / (1 << account->setbacks);
}

// ==== Getting the device ready ====

static const char *delay_of(ClunkReadiness readiness)
{
    switch (readiness) {
    case CLUNK_NO_DEVICE:
        return "there is no GPU for it";
    case CLUNK_BUILDING:
        return "its kernel is still being built";
    case CLUNK_OPENING:
        return "the GPU is still opening";
    default:
        return "too little work for a GPU to pay";
    }
}

// `running_ms` is the work of the job that is running, as far as it can be foreseen.
static ClunkReadiness prepare_device(ClunkHistory *history, ClunkProfile *profile,
                                     double running_ms)
{
    const ClunkEntry *entry = profile->entry;
    double work_ms = larger(history->account.work_ms + running_ms, history->expected_work_ms);
    if (work_ms <= LOOK_AFTER_MS) {
        refuse(profile, delay_of(CLUNK_NOT_BUILT));
        return CLUNK_NOT_BUILT;
    }
    ClunkReadiness readiness = clunk_readiness(entry);
    if (readiness == CLUNK_NOT_BUILT && work_ms > BUILD_AFTER_MS)
        clunk_start_building(entry, SHORT_RUN_MS - work_ms);
    else if (readiness == CLUNK_BUILT &&
             work_ms > 2 * clunk_device_costs().open_ms * (1 << 2 * history->account.setbacks))
        clunk_start_opening(entry);
    readiness = clunk_readiness(entry);
    if (readiness != CLUNK_READY)
        refuse(profile, history->account.setbacks && readiness == CLUNK_BUILT
                            ? "the GPU was slower in earlier runs"
                            : delay_of(readiness));
    return readiness;
}

// ==== Costs ====

static double round_trip_ms(double bytes)
{
    ClunkDeviceCosts costs = clunk_device_costs();
    return bytes / costs.bytes_per_ms_in + bytes / costs.bytes_per_ms_out;
}

// Finding a job's data may mean reading all of it, so that gets a small share of the time.
static void measure_transfer(ClunkProfile *profile, const ClunkJob *job)
{
    double start_ms = clunk_now_ms();
    if (start_ms < profile->next_measure_ms)
        return;
    profile->transfer_ms = round_trip_ms((double)clunk_measure_job(job));
    profile->next_measure_ms = start_ms + 100 * (clunk_now_ms() - start_ms);
}

// For a job that cannot be looked at now: its data is at most all that the process has in memory.
static double greatest_transfer_ms(const ClunkProfile *profile)
{
    const ClunkEntry *entry = profile->entry;
    if (profile->next_measure_ms > 0 || !(entry->clunk_pointer_count || entry->clunk_object_count ||
                                          entry->clunk_needs & CLUNK_LOADS_POINTERS))
        return profile->transfer_ms;
    char text[128], *rest;
    clunk_read_small_file("/proc/self/statm", text, sizeof text);
    strtod(text, &rest);
    return round_trip_ms(strtod(rest, NULL) * getpagesize());
}

static double least_running_ms(const ClunkEstimates *estimates)
{
    return estimates->device_ms > 0
               ? estimates->device_ms
               : larger(2 * clunk_device_costs().job_ms, estimates->device_floor_ms);
}

// ==== Jobs that have not started ====

static bool can_move_later(const ClunkProfile *profile)
{
    return profile->site->clunk_entry &&
           profile->entry->clunk_traits & (CLUNK_CAN_RESUME | CLUNK_IS_RESTARTABLE);
}

// How long a job may take that is sent in order to time the device. One that is given up tells only
// that the device is slower than that. So it is of use only if it lasts longer than the last did.
static double profiling_ms(const ClunkHistory *history, const ClunkProfile *profile)
{
    const ClunkEstimates *estimates = &profile->estimates;
    double allowed_ms = smaller(estimates->host_ms, credit_ms(history) - profile->transfer_ms);
    double needed_ms = smaller(estimates->host_ms,
                               larger(2 * least_running_ms(estimates), estimates->host_ms / 20));
    return allowed_ms >= needed_ms ? allowed_ms : 0;
}

// Opening takes several times as long beside busy threads, and most jobs could not keep their work.
static bool is_worth_waiting_for(const ClunkHistory *history, const ClunkProfile *profile)
{
    const ClunkEstimates *estimates = &profile->estimates;
    double least_ms =
        clunk_device_costs().open_ms + least_running_ms(estimates) + profile->transfer_ms;
    if (profile->is_narrow && estimates->device_ms == 0)
        return false;
    return estimates->device_ms > 0
               ? least_ms < MARGIN * estimates->host_ms
               : 2 * least_ms < estimates->host_ms && profiling_ms(history, profile) > 0;
}

// Likewise for the short jobs that the last run promises, if the device is known to be far faster.
static bool is_series_worth_waiting_for(const ClunkHistory *history, const ClunkProfile *profile)
{
    const ClunkEstimates *estimates = &profile->estimates;
    double promised_ms = history->expected_work_ms - history->account.work_ms;
    return !history->has_waited && !history->account.setbacks && estimates->device_ms > 0 &&
           8 * estimates->device_ms < estimates->host_ms &&
           promised_ms > 2 * (clunk_device_costs().open_ms + profile->transfer_ms);
}

static void consider_waiting(ClunkHistory *history, ClunkProfile *profile, const ClunkJob *job)
{
    double open_ms = clunk_device_costs().open_ms;
    if (profile->estimates.host_ms <= open_ms && !is_series_worth_waiting_for(history, profile))
        return;
    measure_transfer(profile, job);
    if (!is_worth_waiting_for(history, profile) && !is_series_worth_waiting_for(history, profile))
        return;
    history->has_waited = true;
    clunk_unlock_history();
    clunk_await_opening(profile->entry, 2 * open_ms);
    clunk_lock_history();
}

static double allowance_beside_residents(const ClunkHistory *history, ClunkProfile *profile)
{
    const ClunkEstimates *estimates = &profile->estimates;
    double loss_ms = least_running_ms(estimates) - estimates->host_ms;
    if (loss_ms > history->resident.transfer_ms || (loss_ms > 0 && credit_ms(history) < 0))
        return refuse(profile, "the threads are faster");
    profile->reason = "its data is on the GPU";
    return larger(2 * estimates->host_ms + history->resident.transfer_ms,
                  history->resident.replay_ms) +
           1;
}

static bool is_recheck_due(const ClunkHistory *history, const ClunkProfile *profile)
{
    double cost_ms =
        profile->estimates.host_ms +
        larger(profile->transfer_ms, clunk_has_residents() ? history->resident.transfer_ms : 0);
    return profile->device_spent_ms > cost_ms * RECHECK_FACTOR * (1 << 2 * profile->confirmations);
}

static double allowance_at_start(ClunkHistory *history, ClunkProfile *profile, const ClunkJob *job)
{
    const ClunkEstimates *estimates = &profile->estimates;
    if (estimates->host_ms < LEAST_JOB_MS && !clunk_has_residents())
        return refuse(profile, estimates->host_ms > 0 ? "it is too small for a GPU"
                                                      : "a first job starts on the threads");
    ClunkReadiness readiness = prepare_device(history, profile, 0);
    if (readiness == CLUNK_OPENING) {
        consider_waiting(history, profile, job);
        readiness = clunk_readiness(profile->entry);
    }
    if (readiness != CLUNK_READY)
        return 0;
    if (is_recheck_due(history, profile))
        return refuse(profile, "to compare the threads with the GPU");
    if (clunk_has_residents())
        return allowance_beside_residents(history, profile);
    double running_ms = least_running_ms(estimates);
    if (running_ms > MARGIN * estimates->host_ms)
        return refuse(profile, "the threads are faster");
    if (profile->is_narrow && estimates->device_ms == 0)
        return refuse(profile, "it has too little parallelism for a GPU");

    measure_transfer(profile, job);
    bool pays_alone = running_ms + profile->transfer_ms < MARGIN * estimates->host_ms;
    history->resident.transfer_ms = profile->transfer_ms;
    history->resident.replay_ms = 0;
    if (pays_alone && estimates->device_ms > 0) {
        profile->reason = "the GPU is faster";
        return 2 * estimates->host_ms + 1;
    }
    // If residents are allowed, later jobs may find the data there.
    if (!pays_alone && !job->allows_residents)
        return refuse(profile, "its data would take too long to copy");
    double allowed_ms = profiling_ms(history, profile);
    if (allowed_ms == 0)
        return refuse(profile, "too little work yet to risk timing the GPU");
    profile->reason =
        estimates->device_ms > 0 ? "the GPU is faster, once it has the data" : "to time the GPU";
    return profile->transfer_ms + 1.5 * allowed_ms + 1;
}

bool clunk_is_promising(ClunkProfile *profile)
{
    if (!profile->is_large || !clunk_is_candidate(profile))
        return false;
    ClunkHistory *history = clunk_lock_history();
    clunk_recall_profile(profile);
    const ClunkEstimates *estimates = &profile->estimates;
    bool is_promising = estimates->host_ms >= LEAST_JOB_MS || clunk_has_residents();
    ClunkReadiness readiness = is_promising ? prepare_device(history, profile, 0) : CLUNK_NOT_BUILT;
    is_promising = readiness == CLUNK_READY
                       ? clunk_has_residents() ||
                             (least_running_ms(estimates) < MARGIN * estimates->host_ms &&
                              (estimates->device_ms > 0 || profiling_ms(history, profile) > 0))
                       : readiness == CLUNK_OPENING && is_worth_waiting_for(history, profile);
    clunk_unlock_history();
    return is_promising;
}

// ==== Jobs that the threads have begun ====

// Without more to go on, a job is taken to be half way.
static double left_ms(const ClunkProfile *profile, ClunkHeadway headway)
{
    if (headway.done > 0)
        return headway.spent_ms * (1 - smaller(headway.done, 1)) / headway.done;
    double expected_ms = profile->estimates.host_ms;
    return expected_ms > 1.1 * headway.spent_ms ? expected_ms - headway.spent_ms : headway.spent_ms;
}

static bool is_move_cheap(const ClunkProfile *profile, ClunkHeadway headway, double transfer_ms)
{
    double running_ms = least_running_ms(&profile->estimates) * (1 - headway.done);
    return 2 * (transfer_ms + running_ms) + 1 < left_ms(profile, headway);
}

// A call that moves starts again, so nothing but the device's known speed justifies that late on.
static bool is_restart_risky(const ClunkHistory *history, const ClunkProfile *profile,
                             ClunkHeadway headway)
{
    const ClunkEstimates *estimates = &profile->estimates;
    bool is_as_expected = headway.spent_ms < 1.5 * estimates->host_ms;
    return headway.done == 0 && estimates->device_ms == 0 && is_as_expected &&
           (history->account.setbacks || 2 * headway.spent_ms > estimates->host_ms);
}

bool clunk_should_move(ClunkSite *site, double elapsed_ms, double done, bool uses_all_workers)
{
    ClunkProfile *profile = clunk_profile_of(site);
    ClunkHeadway headway = {elapsed_ms, done};
    ClunkHistory *history = clunk_lock_history();
    clunk_recall_profile(profile);
    // The first moments are mostly page faults, and threads that start.
    double foreseen_ms = done > 0 && elapsed_ms > 20 ? left_ms(profile, headway) : 0;
    profile->looks++;
    profile->narrow_looks += !uses_all_workers;
    profile->is_narrow = 2 * profile->narrow_looks > profile->looks;
    bool moves = !profile->is_narrow &&
                 prepare_device(history, profile, elapsed_ms + foreseen_ms) == CLUNK_READY &&
                 can_move_later(profile) && !is_restart_risky(history, profile, headway) &&
                 is_move_cheap(profile, headway, 0) &&
                 is_move_cheap(profile, headway, greatest_transfer_ms(profile));
    clunk_unlock_history();
    return moves;
}

// A call has been dropped by now, and a loop's threads have only stopped.
static double allowance_half_way(ClunkHistory *history, ClunkProfile *profile, const ClunkJob *job,
                                 ClunkHeadway headway)
{
    double rest_ms = left_ms(profile, headway);
    profile->reason = "it proved long on the threads";
    if (headway.done == 0 && profile->estimates.device_ms == 0 &&
        profile->estimates.host_ms > headway.spent_ms)
        return larger(credit_ms(history), profile->estimates.host_ms / 4);
    if (headway.done == 0)
        return rest_ms + headway.spent_ms / 2;
    measure_transfer(profile, job);
    if (!is_move_cheap(profile, headway, profile->transfer_ms))
        return refuse(profile, "its data would take too long to copy");
    history->resident.transfer_ms = profile->transfer_ms;
    history->resident.replay_ms = 0;
    double least_ms = 2 * least_running_ms(&profile->estimates);
    return profile->transfer_ms +
           smaller(rest_ms, larger(larger(credit_ms(history), rest_ms / 8), least_ms)) + 1;
}

double clunk_device_allowance_ms(ClunkProfile *profile, const ClunkJob *job, ClunkHeadway headway)
{
    // A driver's children may be of several entries.
    for (size_t i = 0; i < job->entry_count; i++)
        if (objection_to(job->entries[i]))
            return refuse(profile, objection_to(job->entries[i]));
    ClunkHistory *history = clunk_lock_history();
    clunk_recall_profile(profile);
    double allowance_ms = headway.spent_ms > 0 ? allowance_half_way(history, profile, job, headway)
                                               : allowance_at_start(history, profile, job);
    // The first job that sends data also makes buffers for it, and pins memory.
    if (allowance_ms > 0 && !clunk_has_residents())
        allowance_ms += 2 * (profile->transfer_ms + profile->setup_ms);
    clunk_unlock_history();
    return allowance_ms;
}

// ==== Outcomes ====

static void revise_host_estimate(ClunkProfile *profile, double whole_ms, bool has_ended)
{
    ClunkEstimates *estimates = &profile->estimates;
    double before_ms = estimates->host_ms;
    if (!has_ended) {
        estimates->host_ms = larger(before_ms, whole_ms);
        return;
    }
    bool is_alike = whole_ms < 2 * before_ms && before_ms < 2 * whole_ms;
    if (profile->device_spent_ms > 0)
        profile->confirmations =
            is_alike ? profile->confirmations + (profile->confirmations < 8) : 0;
    profile->device_spent_ms = 0;
    // Most of what a device takes goes with the job's size.
    if (!is_alike && before_ms > 0 && estimates->device_ms > 0)
        estimates->device_ms =
            larger(estimates->device_ms * whole_ms / before_ms, 2 * clunk_device_costs().job_ms);
    if (whole_ms < before_ms / 2)
        estimates->device_floor_ms *= whole_ms / before_ms;
    estimates->host_ms = whole_ms;
}

void clunk_note_host_job(ClunkProfile *profile, uint64_t spent, uint64_t whole, bool has_ended)
{
    bool is_large = whole >= LEAST_JOB_NANOSECONDS;
    if (!is_large && !profile->is_large)
        return;
    ClunkHistory *history = clunk_lock_history();
    clunk_recall_profile(profile);
    double spent_ms = 1e-6 * (double)spent, whole_ms = 1e-6 * (double)whole;
    if (profile->looks == 0 && whole_ms < profile->estimates.host_ms / 2)
        profile->is_narrow = false;
    revise_host_estimate(profile, whole_ms, has_ended);
    profile->looks = profile->narrow_looks = 0;
    profile->is_large = is_large;
    if (is_large && !profile->is_narrow) {
        add_work(history, spent_ms);
        prepare_device(history, profile, 0);
    }
    clunk_unlock_history();
}

// Writing data back is the cost of the jobs that left it there.
void clunk_note_device_start(size_t written_back)
{
    ClunkHistory *history = clunk_lock_history();
    add_credit(history, -(double)written_back / clunk_device_costs().bytes_per_ms_out);
    clunk_unlock_history();
}

// A job that is far shorter than the last is a smaller one, of which nothing is known.
static void revise_device_estimate(ClunkProfile *profile, double whole_ms)
{
    ClunkEstimates *estimates = &profile->estimates;
    if (estimates->device_ms > 0 && whole_ms < estimates->device_ms / 8 && !clunk_has_residents())
        estimates->host_ms = 0;
    estimates->device_ms = whole_ms;
    estimates->device_floor_ms = 0;
}

void clunk_note_device_job(ClunkProfile *profile, ClunkOutcome outcome, double total_ms,
                           ClunkJobCosts costs, double share)
{
    ClunkHistory *history = clunk_lock_history();
    ClunkEstimates *estimates = &profile->estimates;
    ClunkAccount *account = &history->account;
    // Finding the data and packing it count as transfers, unless there was next to none.
    bool has_moved_data = round_trip_ms((double)(costs.bytes_to_device + costs.bytes_to_host)) >
                          clunk_device_costs().job_ms;
    double running_ms = has_moved_data || outcome != CLUNK_JOB_DONE ? costs.running_ms : total_ms;
    bool had_credit = credit_ms(history) > 0, was_conclusive = true;
    if (outcome == CLUNK_JOB_DONE) {
        double saved_ms = estimates->host_ms * share;
        account->work_ms += saved_ms;
        add_credit(history, saved_ms - total_ms);
        revise_device_estimate(profile, running_ms / share);
        profile->device_spent_ms += total_ms;
        history->resident.replay_ms += total_ms;
    } else {
        add_credit(history, -total_ms);
        was_conclusive = running_ms > estimates->host_ms * share / 2;
    }
    if (outcome == CLUNK_JOB_TOO_SLOW) {
        profile->setup_ms = larger(total_ms - running_ms - profile->transfer_ms, 0);
        if (running_ms / share > estimates->device_ms)
            estimates->device_ms = 0;
        estimates->device_floor_ms = larger(estimates->device_floor_ms, running_ms / share);
        profile->reason = "the GPU took too long";
    }
    if (had_credit && credit_ms(history) <= 0 && was_conclusive && account->setbacks < MAX_SETBACKS)
        account->setbacks++;
    else if (account->credit_ms > MOST_CREDIT_SHARE / 2 * account->work_ms &&
             outcome == CLUNK_JOB_DONE)
        account->setbacks = 0;
    clunk_unlock_history();
}
