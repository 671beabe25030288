// The functions that make a job are not inlined, so that their own frames are below its stack floor
// and the program's are above it.
#include "policy/offload.h"

#include "device/machine.h"
#include "jobs/hold.h"
#include "jobs/replay.h"
#include "os/threads.h"
#include "policy/policy.h"
#include "policy/serial.h"
#include "support/profile.h"
#include "support/settings.h"

#include <errno.h>
#include <pthread.h>

static atomic_bool device_has_failed;

static void give_up_device(const ClunkError *error)
{
    if (clunk_settings()->device)
        clunk_die("%s", error->message);
    if (!atomic_exchange(&device_has_failed, true))
        clunk_warn("%s; running serially on the host", error->message);
}

// Small jobs never open a device, but the user should hear that there is none.
static void look_for_drivers(void)
{
    int program_errno = errno;
    clunk_enter_runtime();
    if (clunk_settings()->host_only || (!clunk_settings()->device && !clunk_may_have_drivers()))
        device_has_failed = true;
    clunk_leave_runtime();
    errno = program_errno;
}

bool clunk_has_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_drivers);
    return !device_has_failed && !clunk_is_serial();
}

// A job in a loop would repeat its warning.
static void reject_job(const ClunkBatch *batch, const ClunkError *error)
{
    static const ClunkEntry *_Atomic last;
    if (atomic_exchange(&last, batch->entries[0]) != batch->entries[0])
        clunk_warn("in '%s': %s; running this job serially on the host",
                   batch->entries[0]->clunk_name, error->message);
    for (size_t i = 0; i < batch->entry_count; i++) {
        ClunkDossier *dossier = clunk_dossier_of(batch->entries[i]);
        if (dossier)
            dossier->is_unsuited = true;
    }
}

static __attribute__((noinline)) bool run_on_device(const ClunkBatch *batch, ClunkCosts *costs)
{
    ClunkJob job = clunk_batch_job(batch, __builtin_frame_address(0));
    ClunkJobCosts spent = {0};
    job.costs = &spent;
    ClunkError error;
    ClunkRequest ending;
    clunk_enter_runtime();
    ClunkOutcome outcome = clunk_run_job(&job, &ending, &error);
    clunk_leave_runtime();
    costs->running_ms = spent.running_ms;
    if (outcome != CLUNK_JOB_DONE)
        clunk_settle();
    if (outcome == CLUNK_JOB_ENDS_PROGRAM)
        clunk_end_program(&ending);
    if (outcome == CLUNK_JOB_FAILED)
        clunk_die("in '%s': %s", batch->entries[0]->clunk_name, error.message);
    if (outcome == CLUNK_JOB_DEVICE_FAILED)
        give_up_device(&error);
    if (outcome == CLUNK_JOB_UNSUITED)
        reject_job(batch, &error);
    errno = job.program_errno;
    return outcome == CLUNK_JOB_DONE;
}

// A trace must not pass for the program's data, since it may move while an image is resident.
void clunk_report_job(bool on_device, double start_ms)
{
    clunk_enter_runtime();
    clunk_profile_job(on_device, start_ms);
    clunk_leave_runtime();
}

void clunk_finish_serially(ClunkBatch *batch)
{
    clunk_settle();
    bool is_job = !clunk_on_host && clunk_profile_is_on();
    double start_ms = is_job ? clunk_profile_now() : 0;
    while (batch->finished < batch->count) {
        ClunkTask task = clunk_batch_next(batch);
        if (!task.entry->clunk_run_on_host)
            break;
        clunk_run_serially(task.entry, task.arguments, task.result);
        clunk_batch_deliver_next(batch);
    }
    if (is_job)
        clunk_report_job(false, start_ms);
}

bool clunk_offload(ClunkBatch *batch, ClunkCosts *costs)
{
    double start_ms = clunk_profile_now();
    *costs = (ClunkCosts){0};
    if (!clunk_has_device() || !run_on_device(batch, costs)) {
        clunk_finish_serially(batch);
        return false;
    }
    while (batch->finished < batch->count)
        clunk_batch_deliver_next(batch);
    costs->total_ms = clunk_profile_now() - start_ms;
    clunk_report_job(true, start_ms);
    return true;
}

__attribute__((noinline)) bool clunk_batch_expects_gain(const ClunkBatch *batch,
                                                        ClunkDossier *dossier)
{
    if (!(dossier->is_promising || clunk_has_residents()))
        return false;
    ClunkJob job = clunk_batch_job(batch, __builtin_frame_address(0));
    bool is_expected = clunk_expects_gain(dossier, &job);
    errno = job.program_errno;
    return is_expected;
}

__attribute__((noinline)) double clunk_batch_break_even_ms(const ClunkBatch *batch,
                                                           ClunkDossier *dossier, bool is_whole)
{
    ClunkJob job = clunk_batch_job(batch, __builtin_frame_address(0));
    double break_even_ms = clunk_break_even_ms(dossier, &job, is_whole);
    errno = job.program_errno;
    return break_even_ms;
}
