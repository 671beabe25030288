#include "speedup/runs.h"

#include "source/source_file.h"
#include "support/clock.h"
#include "support/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("clunk-speedup: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

// Lowers `seconds` to the time of the run. Its output is dropped.
static bool run(const Experiment *experiment, const char *program, double *seconds)
{
    Arena *arena = arena_create();
    TextList command = {0};
    LIST_PUSH(arena, command, program);
    FOR_EACH (argument, experiment->arguments)
        LIST_PUSH(arena, command, argument);
    unlink(experiment->scratch_file);
    lseek(STDIN_FILENO, 0, SEEK_SET);
    char *output = NULL;
    uint64_t start = clunk_nanoseconds();
    bool succeeded = run_process(arena, &command, &output, NULL);
    *seconds = fmin(*seconds, (double)(clunk_nanoseconds() - start) * 1e-9);
    arena_destroy(arena);
    return succeeded || fail("the program has failed, so its time means nothing");
}

static bool time_best_run(const Experiment *experiment, double *seconds)
{
    *seconds = INFINITY;
    for (unsigned i = 0; i < experiment->repeats; i++)
        if (!run(experiment, experiment->program, seconds))
            return false;
    return true;
}

// The text after the label in what the last run has written, or NULL.
static const char *find_in_scratch(const Experiment *experiment, const char *label)
{
    const char *text = read_source_file(experiment->arena, experiment->scratch_file).text;
    const char *found = NULL;
    for (; text && (text = strstr(text, label)); text++)
        found = text + strlen(label);
    return found;
}

bool measure_span(const Experiment *experiment, Results *results)
{
    setenv("CILKSCALE_OUT", experiment->scratch_file, 1);
    setenv("CLUNK_REPORT", "1", 1);
    bool succeeded = run(experiment, experiment->measuring_program, &(double){0});
    unsetenv("CLUNK_REPORT");
    if (!succeeded)
        return false;
    // The whole run has no tag.
    char *row = (char *)find_in_scratch(experiment, "\n,");
    double columns[4] = {0};
    for (size_t i = 0; row && i < COUNT_OF(columns); i++)
        columns[i] = strtod(row + (*row == ','), &row);
    results->work = columns[0];
    results->span = columns[1];
    results->burdened_span = columns[3];
    return results->span > 0 || fail("the program has not reported its span; it has to be linked "
                                     "with -fcilktool=cilkscale, and to end by exit or return");
}

bool time_workers(const Experiment *experiment, Results *results)
{
    enum { MAX_STEPS = 16 };
    unsigned step = (experiment->workers + MAX_STEPS - 1) / MAX_STEPS;
    setenv("CLUNK_DEVICE", "host", 1);
    for (unsigned workers = 1;; workers += step - workers % step) {
        Timing timing = {workers < experiment->workers ? workers : experiment->workers, 0};
        setenv("CILK_NWORKERS", arena_format(experiment->arena, "%u", timing.workers), 1);
        if (!time_best_run(experiment, &timing.seconds))
            return false;
        LIST_PUSH(experiment->arena, results->timings, timing);
        if (timing.workers == experiment->workers)
            return true;
    }
}

bool time_device(const Experiment *experiment, const char *device, Results *results)
{
    setenv("CLUNK_DEVICE", device, 1);
    setenv("CLUNK_STATS", experiment->scratch_file, 1);
    unsetenv("CILK_NWORKERS");
    // The first run builds the kernel.
    if (!run(experiment, experiment->program, &(double){0}) ||
        !time_best_run(experiment, &results->device_seconds))
        return false;
    const char *name = find_in_scratch(experiment, "\"device\": \"");
    const char *launches = find_in_scratch(experiment, "\"launches\": ");
    const char *host_jobs = find_in_scratch(experiment, "\"host_jobs\": ");
    if (name && launches && *launches != '0' && host_jobs && *host_jobs == '0')
        results->device = arena_copy_text(experiment->arena, name, strcspn(name, "\""));
    else
        fputs("clunk-speedup: warning: the device is left out, since it did not run all the jobs\n",
              stderr);
    return true;
}
