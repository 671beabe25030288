// The program may exit while the OpenCL driver is starting up or compiling, and does not wait for
// it; see Note [Exit] in os/interpose/exit_handlers.h.
#include "jobs/opener.h"

#include "jobs/context.h"
#include "os/float_state.h"
#include "os/in_runtime.h"
#include "os/interpose/exit_handlers.h"
#include "os/process/opencl_use.h"
#include "support/own_threads.h"

#include <stdatomic.h>
#include <stdlib.h>

static ClunkOpener *const opener = &clunk_jobs.opener;

typedef struct {
    void (*function)(void *);
    void *argument;
} Work;

// The child has none of the OpenCL driver's threads.
static void close_in_child(void)
{
    opener->is_closed = opener->has_been_asked;
}

void clunk_opener_prepare(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
}

static void *run_work(void *argument)
{
    Work work = *(Work *)argument;
    free(argument);
    clunk_reset_float_state();
    pthread_mutex_lock(&opener->turn);
    clunk_use_opencl(work.function, work.argument);
    pthread_mutex_unlock(&opener->turn);
    return NULL;
}

bool clunk_opener_start(void (*function)(void *), void *argument)
{
    CLUNK_ASSERT(clunk_thread_is_in_runtime());
    opener->has_been_asked = true;
    Work *work = clunk_can_omit_exit_handlers() ? malloc(sizeof *work) : NULL;
    if (!work)
        return false;
    *work = (Work){function, argument};
    pthread_t thread;
    bool has_started = clunk_start_thread(&thread, run_work, work);
    if (has_started)
        pthread_detach(thread);
    else
        free(work);
    return has_started;
}

bool clunk_opener_is_closed(void)
{
    return opener->is_closed || (opener->has_been_asked && clunk_opencl_has_exited());
}
