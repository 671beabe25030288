#include "os/process/last_thread.h"

#include "os/context.h"
#include "os/in_runtime.h"
#include "os/interpose/threads.h"
#include "os/process/census.h"
#include "os/process/opencl_threads.h"
#include "os/signals/signal_masks.h"
#include "os/small_file.h"
#include "support/error.h"
#include "support/own_threads.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAIN_MAY_HAVE_ENDED = 1, HAS_LASTING_THREADS = 2 };

// In microseconds. Our thread looks ever less often, since it may have to for the whole run.
enum { FIRST_PAUSE = 10000, LONGEST_PAUSE = 500000 };

static ClunkLastThread *const last = &clunk_os.last_thread;

// It runs other destructors after ours. The state follows the name; see proc(5).
static bool main_is_gone(void)
{
    char text[128];
    clunk_read_small_file("/proc/self/stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] && name_end[2] == 'Z';
}

static bool program_is_gone(void)
{
    if (!clunk_sees_thread_starts())
        return main_is_gone() && clunk_has_only_opencl_threads();
    if (clunk_program_has_live_threads() || !main_is_gone())
        return false;
    ClunkCensus census = clunk_take_census();
    return !census.has_unknown && !census.has_ending && !clunk_program_has_live_threads();
}

static void *await_last_thread(void *unused)
{
    (void)unused;
    for (unsigned pause = FIRST_PAUSE; !program_is_gone();
         pause += pause < LONGEST_PAUSE ? pause / 64 : 0)
        usleep(pause);
    if (clunk_thread_is_in_runtime())
        clunk_leave_runtime();
    pthread_sigmask(SIG_SETMASK, &last->main_mask, NULL);
    exit(0);
}

static void note_event(unsigned event)
{
    pthread_t thread;
    if (!(last->events & event) &&
        atomic_fetch_or(&last->events, event) ==
            ((MAIN_MAY_HAVE_ENDED | HAS_LASTING_THREADS) ^ event) &&
        clunk_start_thread(&thread, await_last_thread, NULL))
        pthread_detach(thread);
}

static void end_main(void *unused)
{
    (void)unused;
    last->main_mask = clunk_signal_mask();
    clunk_enter_runtime();
    note_event(MAIN_MAY_HAVE_ENDED);
    clunk_leave_runtime();
}

void clunk_watch_main_thread(void)
{
    pthread_key_t key;
    pthread_atfork(NULL, NULL, clunk_forget_opencl_threads);
    if (gettid() != getpid())
        last->events |= MAIN_MAY_HAVE_ENDED;
    else if (pthread_key_create(&key, end_main) == 0)
        pthread_setspecific(key, &last->events);
}

void clunk_note_lasting_threads(void)
{
    CLUNK_ASSERT(clunk_thread_is_in_runtime());
    note_event(HAS_LASTING_THREADS);
}
