#include "os/in_runtime.h"

#include "os/context.h"
#include "os/signals/signal_masks.h"
#include "support/error.h"

#include <signal.h>

void clunk_enter_runtime(void)
{
    clunk_os_thread.entry.depth++;
}

void clunk_take_postponed_signals(void)
{
    ClunkRuntimeEntry *entry = &clunk_os_thread.entry;
    uint64_t postponed = entry->postponed_signals;
    if (!postponed)
        return;
    entry->postponed_signals = 0;
    sigset_t signals;
    sigemptyset(&signals);
    for (int number = 1; number < NSIG; number++)
        if (postponed & clunk_signal_bit(number))
            sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void clunk_leave_runtime(void)
{
    ClunkRuntimeEntry *entry = &clunk_os_thread.entry;
    CLUNK_ASSERT(entry->depth > 0);
    if (--entry->depth == 0)
        clunk_take_postponed_signals();
}

bool clunk_thread_is_in_runtime(void)
{
    return clunk_os_thread.entry.depth > 0;
}

unsigned clunk_suspend_runtime(void)
{
    unsigned depth = clunk_os_thread.entry.depth;
    clunk_os_thread.entry.depth = 0;
    return depth;
}

void clunk_resume_runtime(unsigned depth)
{
    clunk_os_thread.entry.depth = depth;
}
