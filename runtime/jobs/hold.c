#include "jobs/hold.h"

#include "jobs/context.h"
#include "jobs/job.h"
#include "os/threads.h"

#include <errno.h>

CLUNK_THREAD_LOCAL int clunk_hold_state;

static void recall_data(void)
{
    int program_errno = errno;
    ClunkError error;
    clunk_enter_runtime();
    bool is_sound = clunk_recall_data(&error);
    clunk_leave_runtime();
    clunk_hold_state = 0;
    if (!is_sound)
        clunk_die("the results of earlier jobs are lost on the device: %s", error.message);
    errno = program_errno;
}

void clunk_settle(void)
{
    if (clunk_has_residents())
        recall_data();
    else
        clunk_hold_state = 0;
}

// There are residents only while this is the program's one thread, so no job is running.
void clunk_touch(unsigned long address)
{
    if (clunk_journal_withholds(&clunk_device_context()->journal, address))
        clunk_settle();
}

void clunk_hold_note_job(bool has_left_image)
{
    if (has_left_image)
        clunk_hold_state |= CLUNK_HAS_RESIDENTS;
    else
        clunk_hold_state &= ~CLUNK_HAS_RESIDENTS;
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
