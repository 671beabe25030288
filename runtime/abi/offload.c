#include "abi/offload.h"

#include "jobs/hold.h"
#include "jobs/replay.h"
#include "os/threads.h"
#include "policy/report.h"
#include "support/profile.h"
#include "support/settings.h"

#include <errno.h>

static atomic_bool device_has_failed;

bool clunk_device_is_demanded(void)
{
    const ClunkSettings *settings = clunk_settings();
    return settings->waits_for_builds && !settings->host_only && !settings->move_after &&
           !device_has_failed;
}

long clunk_forced_move(void)
{
    return clunk_settings()->host_only || device_has_failed ? 0 : clunk_settings()->move_after;
}

bool clunk_device_has_failed(void)
{
    return device_has_failed;
}

static void give_up_device(ClunkProfile *profile, const ClunkError *error)
{
    if (clunk_settings()->device)
        clunk_die("%s", error->message);
    profile->reason = "the device has failed";
    if (!atomic_exchange(&device_has_failed, true))
        clunk_warn("%s; running on the host", error->message);
}

// A job in a loop would repeat its warning. Nobody needs one who has not asked for a device.
static void reject_job(const ClunkBatch *batch, ClunkProfile *profile, const ClunkError *error)
{
    profile->reason = "a job has done what no device can";
    if (!atomic_exchange(&profile->is_unsuited, true) && clunk_settings()->waits_for_builds)
        clunk_warn("in '%s': %s; running this job on the host", batch->entries[0]->clunk_name,
                   error->message);
}

static void handle_outcome(const ClunkBatch *batch, ClunkProfile *profile, ClunkOutcome outcome,
                           const ClunkRequest *ending, const ClunkError *error)
{
    if (outcome != CLUNK_JOB_DONE)
        clunk_settle();
    if (outcome == CLUNK_JOB_ENDS_PROGRAM)
        clunk_end_program(ending);
    if (outcome == CLUNK_JOB_FAILED)
        clunk_die("in '%s': %s", batch->entries[0]->clunk_name, error->message);
    if (outcome == CLUNK_JOB_DEVICE_FAILED)
        give_up_device(profile, error);
    if (outcome == CLUNK_JOB_UNSUITED)
        reject_job(batch, profile, error);
    if (outcome == CLUNK_JOB_NOT_READY)
        profile->reason = "its kernel is still being built";
}

static __attribute__((noinline)) ClunkOutcome run_on_device(const ClunkBatch *batch,
                                                            ClunkProfile *profile,
                                                            const ClunkJob *job)
{
    ClunkError error;
    ClunkRequest ending;
    clunk_enter_runtime();
    ClunkOutcome outcome = clunk_run_job(job, &ending, &error);
    clunk_leave_runtime();
    handle_outcome(batch, profile, outcome, &ending, &error);
    return outcome;
}

// Not inlined, so that its own frame is below the job's stack floor and the program's are above.
__attribute__((noinline)) bool clunk_offload(ClunkBatch *batch, ClunkProfile *profile,
                                             ClunkHeadway headway)
{
    ClunkJob job = clunk_batch_job(batch, __builtin_frame_address(0));
    ClunkJobCosts costs = {0};
    bool is_chosen = !clunk_settings()->waits_for_builds;
    double allowance_ms = is_chosen ? clunk_device_allowance_ms(profile, &job, headway) : 0;
    if (is_chosen && allowance_ms == 0)
        return false;
    if (is_chosen)
        clunk_note_device_start();
    else
        profile->reason = clunk_settings()->move_after || !clunk_settings()->device
                              ? "CLUNK_MOVE is set"
                              : "CLUNK_DEVICE names it";
    clunk_count_recall();
    double start_ms = clunk_profile_now();
    job.deadline_ms = is_chosen ? start_ms + allowance_ms : 0;
    job.costs = &costs;
    ClunkOutcome outcome = run_on_device(batch, profile, &job);
    while (outcome == CLUNK_JOB_DONE && batch->finished < batch->count)
        clunk_batch_deliver_next(batch);
    double total_ms = clunk_profile_now() - start_ms;
    if (is_chosen)
        clunk_note_device_job(profile, outcome, total_ms, costs, 1 - headway.done);
    if (outcome == CLUNK_JOB_DONE)
        clunk_count_job(profile, true, total_ms);
    errno = job.program_errno;
    return outcome == CLUNK_JOB_DONE;
}
