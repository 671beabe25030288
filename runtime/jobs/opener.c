// The program may exit while the driver is starting up or compiling, and does not wait for it; see
// Note [Exit] in os/exit_handlers.h.
#include "jobs/opener.h"

#include "os/driver_use.h"
#include "os/exit_handlers.h"
#include "os/float_state.h"
#include "support/own_threads.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool has_been_asked; // Otherwise any driver is one that jobs have waited for.
static atomic_bool is_closed;

typedef struct {
    void (*function)(void *);
    void *argument;
} Work;

// The child has none of the driver's threads.
static void close_in_child(void)
{
    is_closed = has_been_asked;
}

void clunk_opener_prepare(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
}

static void *run_work(void *argument)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    Work work = *(Work *)argument;
    free(argument);
    clunk_reset_float_state();
    pthread_mutex_lock(&turn);
    clunk_use_driver(work.function, work.argument);
    pthread_mutex_unlock(&turn);
    return NULL;
}

bool clunk_opener_start(void (*function)(void *), void *argument)
{
    has_been_asked = true;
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
    return is_closed || (has_been_asked && clunk_driver_has_exited());
}
