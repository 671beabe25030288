#include "os/signals/signal_stack.h"

#include "os/context.h"
#include "os/in_runtime.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { STACK_BYTES = 1 << 16 };

static ClunkThreadKey *const stacks = &clunk_os.signal_stacks;

// The program may have put its own in place since. A thread that ends in a handler is still on it.
static void take_back(void *memory)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 &&
        (stack.ss_sp != memory || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0))
        free(memory);
}

static void create_key(void)
{
    stacks->exists = pthread_key_create(&stacks->key, take_back) == 0;
}

static void provide(void)
{
    pthread_once(&stacks->once, create_key);
    stack_t stack;
    if (!stacks->exists || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    void *memory = malloc(STACK_BYTES);
    if (memory && pthread_setspecific(stacks->key, memory) == 0)
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, NULL);
    else
        free(memory);
}

void clunk_provide_signal_stack(void)
{
    int program_errno = errno;
    clunk_enter_runtime();
    provide();
    clunk_leave_runtime();
    errno = program_errno;
}
