#include "os/process/opencl_use.h"

#include "os/context.h"
#include "os/float_state.h"
#include "os/in_runtime.h"
#include "os/interpose/exit_handlers.h"
#include "os/interpose/signal_handlers.h"
#include "os/interpose/threads.h"
#include "os/memory/alternate_stack.h"
#include "os/memory/stack.h"
#include "os/process/last_thread.h"
#include "os/process/opencl_threads.h"

#include <pthread.h>

// Opening and building need far more, but have a thread of their own.
enum { NEEDED_STACK_BYTES = 512 << 10 };

typedef struct {
    void (*function)(void *);
    void *argument;
} Call;

static void call_with_signals_lent(void *argument)
{
    const Call *call = argument;
    clunk_note_lasting_threads();
    clunk_lend_signals();
    if (!clunk_sees_thread_starts())
        clunk_note_new_threads(false);
    call->function(call->argument);
    if (!clunk_sees_thread_starts())
        clunk_note_new_threads(true);
    clunk_reclaim_signals();
    clunk_watch_opencl_exit();
}

static ClunkThreadKey *const stacks = &clunk_os.opencl_stacks;

static void release_stack(void *unused)
{
    (void)unused;
    clunk_release_alternate_stack();
}

static void create_key(void)
{
    stacks->exists = pthread_key_create(&stacks->key, release_stack) == 0;
}

static void call_on_alternate_stack(Call *call)
{
    pthread_once(&stacks->once, create_key);
    if (stacks->exists)
        pthread_setspecific(stacks->key, &stacks->key);
    clunk_run_on_alternate_stack(call_with_signals_lent, call);
}

void clunk_use_opencl(void (*function)(void *), void *argument)
{
    int cancellation;
    clunk_enter_runtime();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    ClunkFloatState modes = clunk_float_state();
    unsigned flags = clunk_float_flags();
    Call call = {function, argument};
    if (clunk_stack_has_room(NEEDED_STACK_BYTES))
        call_with_signals_lent(&call);
    else
        call_on_alternate_stack(&call);
    clunk_set_float_state(modes, flags);
    pthread_setcancelstate(cancellation, NULL);
    clunk_leave_runtime();
}
