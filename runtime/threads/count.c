#include "threads/count.h"

#include "os/processors.h"
#include "support/error.h"
#include "support/settings.h"
#include "threads/context.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Kernels that ask for worker numbers run on no more work-items than there are workers. So a
// program that is sent to a device has this many, however few the host's cores.
enum { DEVICE_WORKERS = 64 };

_Static_assert(CLUNK_MAX_WORKERS < 1 << 15, "the fields of Count are too narrow");

static ClunkWorkerCount load_count(void)
{
    return atomic_load_explicit(&clunk_scheduler.count, memory_order_relaxed);
}

// On failure, `expected` becomes the current count.
static bool replace_count(ClunkWorkerCount *expected, ClunkWorkerCount count)
{
    return atomic_compare_exchange_strong_explicit(&clunk_scheduler.count, expected, count,
                                                   memory_order_relaxed, memory_order_relaxed);
}

static ClunkWorkerCount default_count(void)
{
    const ClunkSettings *settings = clunk_settings();
    bool is_for_device = (settings->device && !settings->host_only) || settings->move_after ||
                         settings->moves_at_once;
    unsigned most = is_for_device ? DEVICE_WORKERS : CLUNK_MAX_WORKERS;
    unsigned processors = clunk_usable_processors();
    unsigned threads = processors < most ? processors : most;
    return (ClunkWorkerCount){.workers = is_for_device ? DEVICE_WORKERS : threads,
                              .threads = threads};
}

// As in every dialect, 0 asks for the default.
static int parse_count(const char *text, ClunkWorkerCount *count)
{
    char *end;
    int saved_errno = errno;
    long number = strtol(text, &end, 10);
    errno = saved_errno;
    if (end == text || end[strspn(end, " \t\r\n")])
        return CLUNK_PARAMETER_INVALID;
    if (number < 0 || number > CLUNK_MAX_WORKERS)
        return CLUNK_PARAMETER_OUT_OF_RANGE;
    *count = number ? (ClunkWorkerCount){.workers = number, .threads = number, .is_chosen = true}
                    : default_count();
    return CLUNK_PARAMETER_SET;
}

__attribute__((cold, noinline)) static ClunkWorkerCount first_count(void)
{
    const char *text = secure_getenv("CILK_NWORKERS");
    ClunkWorkerCount count, current = {0};
    if (!text || !*text)
        count = default_count();
    else if (parse_count(text, &count) != CLUNK_PARAMETER_SET)
        clunk_die("CILK_NWORKERS is '%s'; it must be a number from 1 to %d, or 0 for the default",
                  text, CLUNK_MAX_WORKERS);
    return replace_count(&current, count) ? count : current;
}

static ClunkWorkerCount current_count(void)
{
    ClunkWorkerCount count = load_count();
    return count.workers ? count : first_count();
}

static ClunkWorkerCount set_fixed(ClunkWorkerCount count, bool is_fixed)
{
    while (count.is_fixed != is_fixed) {
        ClunkWorkerCount changed = count;
        changed.is_fixed = is_fixed;
        if (replace_count(&count, changed))
            return changed;
    }
    return count;
}

unsigned clunk_thread_count(void)
{
    ClunkWorkerCount count = load_count();
    return (count.is_fixed ? count : set_fixed(current_count(), true)).threads;
}

bool clunk_thread_count_is_chosen(void)
{
    return current_count().is_chosen;
}

unsigned clunk_get_worker_count(void)
{
    return current_count().workers;
}

unsigned clunk_get_thread_number(void)
{
    return clunk_thread.clunk_number;
}

void clunk_fix_worker_count(void)
{
    set_fixed(current_count(), true);
}

void clunk_reopen_worker_count(void)
{
    set_fixed(load_count(), false);
}

static int choose_count(const char *text)
{
    ClunkWorkerCount chosen, current = load_count();
    int status = parse_count(text, &chosen);
    while (!current.is_fixed)
        if (status != CLUNK_PARAMETER_SET || replace_count(&current, chosen))
            return status;
    return CLUNK_PARAMETER_TOO_LATE;
}

int clunk_set_parameter(const char *name, const char *value)
{
    // These tune Cilk Plus's own scheduler, and programs give up if they are refused.
    static const char *const ignored[] = {"force reduce", "local stacks",  "max user workers",
                                          "nstacks",      "shared stacks", "stack size"};
    if (!name || !value)
        return CLUNK_PARAMETER_INVALID;
    if (strcmp(name, "nworkers") == 0)
        return choose_count(value);
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        if (strcmp(name, ignored[i]) == 0)
            return CLUNK_PARAMETER_SET;
    return CLUNK_PARAMETER_UNKNOWN;
}
