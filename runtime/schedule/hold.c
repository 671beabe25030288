// What the host's code calls before it touches memory that a job may have left on the device.
#include "memory/heap.h"
#include "schedule/job.h"
#include "schedule/stay.h"

#include <errno.h>

CLUNK_THREAD_LOCAL int clunk_hold_state;

void clunk_settle(void)
{
    bool has_residents = clunk_hold_state & CLUNK_HAS_RESIDENTS;
    clunk_hold_state = 0;
    if (!has_residents)
        return;
    int program_errno = errno;
    ClunkError error;
    clunk_heap_enter_runtime();
    bool is_sound = clunk_recall_data(&error);
    clunk_heap_leave_runtime();
    if (!is_sound)
        clunk_die("the results of earlier jobs are lost on the device: %s", error.message);
    errno = program_errno;
}

// There are residents only while this is the program's one thread, so no job is running.
void clunk_touch(unsigned long address)
{
    if (clunk_stay_withholds(address))
        clunk_settle();
}
