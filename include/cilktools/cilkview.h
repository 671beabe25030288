/* What Cilk Plus's programs use to time themselves. They see what they would outside Cilkview: a
 * clock, and no other measure. -fcilktool=cilkscale finds the work and span. */
#ifndef CLUNK_CILKTOOLS_CILKVIEW_H
#define CLUNK_CILKTOOLS_CILKVIEW_H
#pragma GCC system_header

#include <cilk/cilk_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

__extension__ typedef unsigned long long ClunkCilkviewCount;

typedef struct {
    unsigned size, status;
    ClunkCilkviewCount time, work, span, burdened_span, spawns, syncs, strands, atomic_ins, frames;
} cilkview_data_t;

enum { CV_REPORT_WRITE_TO_LOG = 1, CV_REPORT_WRITE_TO_RESULTS = 2 };

/* In milliseconds. */
CLUNK_HEADER_FUNCTION ClunkCilkviewCount __cilkview_getticks(void)
{
    struct timeval __now;
    gettimeofday(&__now, 0);
    return (ClunkCilkviewCount)(__now.tv_sec * 1000 + __now.tv_usec / 1000);
}

CLUNK_HEADER_FUNCTION void clunk_query_cilkview(cilkview_data_t *__data)
{
    __builtin_memset(__data, 0, sizeof *__data);
    __data->size = sizeof *__data;
    __data->time = __cilkview_getticks();
}

/* Adds a line with the label, the workers and the seconds to a file of results. */
CLUNK_HEADER_FUNCTION void __cilkview_do_report(const cilkview_data_t *__start,
                                                const cilkview_data_t *__end, const char *__label,
                                                unsigned __flags)
{
    ClunkCilkviewCount __stop = __end ? __end->time : __cilkview_getticks();
    const char *__path = getenv("CILKVIEW_OUTFILE") ? getenv("CILKVIEW_OUTFILE") : "cilkview.out";
    FILE *__results;
    if (!(__flags & CV_REPORT_WRITE_TO_RESULTS))
        return;
    if (!(__results = fopen(__path, "a"))) {
        perror(__path);
        return;
    }
    fprintf(__results, "%s trial %d %f\n", __label, clunk_worker_count(),
            1e-3 * (double)(__stop - __start->time));
    fclose(__results);
}

#define __cilkview_query(data) clunk_query_cilkview(&(data))
#define __cilkview_report __cilkview_do_report

/* These speak to the tool. */
#define __cilkview_connected(answer) ((void)((answer) = 0))
#define __cilkview_puts(text) ((void)(text))
#define __cilkview_workspan_start() ((void)0)
#define __cilkview_workspan_stop() ((void)0)
#define __cilkview_workspan_reset() ((void)0)
#define __cilkview_workspan_suspend() ((void)0)
#define __cilkview_workspan_resume() ((void)0)

#endif
