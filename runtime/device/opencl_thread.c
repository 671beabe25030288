#include "device/opencl_thread.h"

#include "device/context.h"
#include "os/float_state.h"
#include "support/own_threads.h"

typedef struct {
    void (*function)(void *);
    void *argument;
} Call;

void clunk_become_opencl_thread(void)
{
    clunk_device_thread.is_opencl_thread = true;
    clunk_reset_float_state();
}

static void *run_call(void *argument)
{
    const Call *call = argument;
    clunk_become_opencl_thread();
    // LLVM installs one of its own, which AddressSanitizer would unmap as the thread ends.
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    call->function(call->argument);
    sigaltstack(&signal_stack, NULL);
    return NULL;
}

void clunk_run_on_opencl_thread(void (*function)(void *), void *argument)
{
    Call call = {function, argument};
    pthread_t thread;
    if (!clunk_device_thread.is_opencl_thread && clunk_start_thread(&thread, run_call, &call))
        pthread_join(thread, NULL);
    else
        function(argument);
}
