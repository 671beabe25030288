#include "os/process/outsiders.h"

#include "os/context.h"
#include "os/interpose/signal_handlers.h"
#include "os/interpose/threads.h"
#include "os/process/census.h"
#include "os/small_file.h"

#include <stdlib.h>

static ClunkOutsiders *const survey = &clunk_os.outsiders;

// All but the private, writable ones. That changes with any shared mapping, but not with the heap.
static unsigned long count_other_pages(void)
{
    enum { TOTAL = 0, DATA = 5 }; // See proc(5).
    char text[256], *cursor = text;
    clunk_read_small_file("/proc/self/statm", text, sizeof text);
    unsigned long fields[DATA + 1];
    for (int i = 0; i <= DATA; i++)
        fields[i] = strtoul(cursor, &cursor, 10);
    return fields[TOTAL] - fields[DATA];
}

void clunk_survey_outsiders(void)
{
    clunk_os_thread.had_company =
        clunk_program_has_live_threads() || clunk_take_census().has_unknown;
    if (clunk_os_thread.had_company)
        return;
    unsigned long other_pages = count_other_pages();
    if (other_pages != 0 && other_pages == survey->other_pages)
        return;
    clunk_mappings_release(&survey->shared);
    clunk_os_thread.had_company = !clunk_mappings_load_shared(&survey->shared);
    survey->other_pages = clunk_os_thread.had_company ? 0 : other_pages;
    survey->has_requests = clunk_mappings_have_request_queue(&survey->shared);
}

bool clunk_has_other_threads(void)
{
    return clunk_os_thread.had_company || clunk_program_has_live_threads();
}

static bool runs_beside(ClunkRange range)
{
    return clunk_has_other_threads() || survey->has_requests ||
           clunk_mappings_overlap(&survey->shared, range);
}

bool clunk_outsiders_may_write(ClunkRange range)
{
    return clunk_program_has_threads() || clunk_outsiders_may_synchronize(range);
}

// A timer's handler would have it brought back all the time, and may be meant to end a launch that
// never does.
bool clunk_outsiders_may_read(ClunkRange range)
{
    return runs_beside(range) || clunk_program_has_timer_handlers();
}

bool clunk_outsiders_may_synchronize(ClunkRange range)
{
    return runs_beside(range) || clunk_program_has_handlers();
}
