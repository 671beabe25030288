// The library of -fcilktool=cilkscale: gives each thread a meter, and reports as threads and the
// program end.
#include "tools/span/output.h"
#include "tools/stack_limit.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// <cilk.h> defines it under Cilk-5's options, with which a program's own output stays as it is.
extern int clunk_tool_is_for_cilk5 __attribute__((weak));

static struct {
    pthread_once_t once;
    pthread_mutex_t lock; // For the output.
    pthread_key_t thread_end;
    pid_t process;
    FILE *csv; // NULL if none is wanted.
    const char *csv_path;
    bool has_header, has_ended, wants_table, wants_statistics;
    unsigned ended_threads;
} tool = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local Meter own_meter __attribute__((tls_model("initial-exec")));

_Noreturn static void fail_to_write(void)
{
    fprintf(stderr, "clunk: error: cannot write CILKSCALE_OUT, '%s': %s\n", tool.csv_path,
            strerror(errno));
    fflush(stdout);
    _exit(1);
}

// With the lock held.
static void add_row(const char *tag, wsp_t measures)
{
    if (!tool.csv || tool.has_ended)
        return;
    if (!tool.has_header)
        clunk_print_csv_header(tool.csv);
    tool.has_header = true;
    clunk_print_csv_row(tool.csv, tag, measures);
    if (fflush(tool.csv) != 0 && tool.csv != stdout)
        fail_to_write();
}

// The whole run has an empty tag.
static void report(bool is_whole_run)
{
    wsp_t measures = clunk_meter_stop(&own_meter);
    if (getpid() != tool.process || (is_whole_run && tool.has_ended))
        return;
    pthread_mutex_lock(&tool.lock);
    char tag[sizeof "thread 4294967295"] = "";
    if (!is_whole_run)
        snprintf(tag, sizeof tag, "thread %u", ++tool.ended_threads);
    add_row(tag, measures);
    if (tool.wants_statistics && is_whole_run)
        clunk_print_statistics(stderr, measures);
    if (tool.wants_table)
        clunk_print_span_table(stderr, &own_meter);
    if (is_whole_run)
        tool.has_ended = true;
    pthread_mutex_unlock(&tool.lock);
}

static void end_thread(void *unused)
{
    (void)unused;
    report(gettid() == tool.process);
    clunk_meter_free(&own_meter);
}

static void start_tool(void)
{
    const char *table = getenv("CLUNK_REPORT"), *path = getenv("CILKSCALE_OUT");
    tool.process = getpid();
    tool.wants_table = table && *table && strcmp(table, "0") != 0;
    tool.csv = &clunk_tool_is_for_cilk5 ? NULL : stdout;
    tool.csv_path = path;
    if (path && *path && !(tool.csv = fopen(path, "we")))
        fail_to_write();
    pthread_key_create(&tool.thread_end, end_thread);
}

static Meter *meter(void)
{
    if (!own_meter.is_started) {
        pthread_once(&tool.once, start_tool);
        pthread_setspecific(tool.thread_end, &own_meter);
        clunk_meter_start(&own_meter);
    }
    return &own_meter;
}

// These two enclose the program's own constructors, exit handlers and destructors.
__attribute__((constructor(101))) static void start_program(void)
{
    clunk_raise_stack_limit();
    meter();
}

__attribute__((destructor(101))) static void end_program(void)
{
    meter();
    report(true);
}

ClunkToolFrame clunk_tool_enter(const ClunkToolSite *site, void *top)
{
    (void)top;
    return clunk_meter_enter(meter(), site, false);
}

void clunk_tool_sync(ClunkToolFrame frame, const ClunkToolSite *site)
{
    clunk_meter_sync(&own_meter, frame, site);
}

void clunk_tool_leave(ClunkToolFrame frame)
{
    clunk_meter_leave(&own_meter, frame);
}

void clunk_tool_begin_child(ClunkToolFrame frame, const ClunkToolSite *site)
{
    clunk_meter_begin_child(&own_meter, frame, site);
}

// An inlet counts as part of its child.
void clunk_tool_begin_inlet(ClunkToolFrame frame)
{
    (void)frame;
}

void clunk_tool_end_child(ClunkToolFrame frame)
{
    clunk_meter_end_child(&own_meter, frame);
}

ClunkToolFrame clunk_tool_enter_loop(const ClunkToolSite *site, void *top)
{
    (void)top;
    return clunk_meter_enter(meter(), site, true);
}

unsigned long clunk_tool_begin_iterations(ClunkToolFrame frame)
{
    return clunk_meter_begin_iterations(&own_meter, frame);
}

void clunk_tool_leave_loop(ClunkToolFrame frame, unsigned long unused)
{
    (void)unused;
    clunk_meter_leave(&own_meter, frame);
}

wsp_t clunk_tool_measure(void)
{
    return clunk_meter_read(meter());
}

void clunk_tool_dump(wsp_t measures, const char *tag)
{
    clunk_meter_read(meter());
    pthread_mutex_lock(&tool.lock);
    add_row(tag ? tag : "", measures);
    pthread_mutex_unlock(&tool.lock);
    clunk_stopwatch_skip(&own_meter.watch);
}

void clunk_tool_want_statistics(int is_wanted)
{
    tool.wants_statistics = is_wanted;
}
