#include "jobs/hold.h"

#include "jobs/context.h"
#include "os/in_runtime.h"
#include "os/process/opencl_use.h"
#include "os/signals/interruptions.h"

#include <errno.h>

static void recall_data(void *unused)
{
    (void)unused;
    ClunkError error;
    // A handler may have come first.
    bool is_sound = !clunk_has_residents() || clunk_end_residency(&clunk_jobs.candidate, &error);
    clunk_thread.clunk_residency = 0;
    if (!is_sound)
        clunk_die("the results of earlier jobs are lost on the device: %s", error.message);
}

// A handler interrupts a job only while the host's memory is current.
void clunk_settle(void)
{
    if (!clunk_has_residents()) {
        clunk_thread.clunk_residency = 0;
    } else if (!clunk_has_interrupted_runtime()) {
        int program_errno = errno;
        clunk_use_driver(recall_data, NULL);
        errno = program_errno;
    }
}

static void settle_for_handler(void)
{
    if (clunk_has_residents())
        clunk_settle();
}

void clunk_prepare_holds(void)
{
    clunk_call_before_handlers(settle_for_handler);
}

// There are residents only while this is the program's one thread, so no job is running.
void clunk_touch(unsigned long start, unsigned long end)
{
    if (clunk_has_interrupted_runtime())
        return;
    clunk_enter_runtime();
    bool is_withheld = clunk_journal_withholds(&clunk_jobs.candidate.journal,
                                               (ClunkRange){start, end > start ? end : start + 1});
    clunk_leave_runtime();
    if (is_withheld)
        clunk_settle();
}

bool clunk_hold_withholds_results(void)
{
    return clunk_has_residents() && clunk_jobs.candidate.journal.records.count > 0;
}

void clunk_hold_note_job(bool has_left_image)
{
    if (has_left_image)
        clunk_thread.clunk_residency |= CLUNK_HAS_RESIDENTS;
    else
        clunk_thread.clunk_residency &= ~CLUNK_HAS_RESIDENTS;
}

bool clunk_hold_suspend(void)
{
    bool was_holding = clunk_is_holding();
    clunk_settle();
    return was_holding;
}

// The host's part may have begun a hold of its own.
void clunk_hold_resume(bool was_holding)
{
    clunk_settle();
    if (was_holding)
        CLUNK_HOLD();
}
