#include "jobs/residents.h"

#include "jobs/context.h"
#include "os/in_runtime.h"
#include "os/process/opencl_use.h"
#include "os/signals/interruptions.h"

#include <errno.h>

static void write_back_residents(void *unused)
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
void clunk_write_back(void)
{
    if (!clunk_has_residents()) {
        clunk_thread.clunk_residency = 0;
    } else if (!clunk_has_interrupted_runtime()) {
        int program_errno = errno;
        clunk_use_opencl(write_back_residents, NULL);
        errno = program_errno;
    }
}

static void write_back_for_handler(void)
{
    if (clunk_has_residents())
        clunk_write_back();
}

void clunk_prepare_residency(void)
{
    clunk_call_before_handlers(write_back_for_handler);
}

// There are residents only while this is the program's one thread, so no job is running.
void clunk_touch(unsigned long start, unsigned long end)
{
    if (clunk_has_interrupted_runtime())
        return;
    clunk_enter_runtime();
    bool is_stale = clunk_journal_needs_write_back(
        &clunk_jobs.candidate.journal, (ClunkRange){start, end > start ? end : start + 1});
    clunk_leave_runtime();
    if (is_stale)
        clunk_write_back();
}

bool clunk_has_resident_results(void)
{
    return clunk_has_residents() && clunk_jobs.candidate.journal.records.count > 0;
}

void clunk_note_residents(bool has_left_image)
{
    if (has_left_image)
        clunk_thread.clunk_residency |= CLUNK_HAS_RESIDENTS;
    else
        clunk_thread.clunk_residency &= ~CLUNK_HAS_RESIDENTS;
}

bool clunk_suspend_residency(void)
{
    bool allowed_residents = clunk_allows_residents();
    clunk_write_back();
    return allowed_residents;
}

// The host's part may have left residents of its own.
void clunk_resume_residency(bool allowed_residents)
{
    clunk_write_back();
    if (allowed_residents)
        CLUNK_ALLOW_RESIDENTS();
}
