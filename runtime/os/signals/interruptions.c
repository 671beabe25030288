#include "os/signals/interruptions.h"

#include "os/context.h"
#include "os/in_runtime.h"
#include "os/signals/signal_masks.h"
#include "support/clock.h"
#include "support/error.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// A call of a handler that has interrupted the runtime.
typedef struct ClunkIntrusion {
    sigjmp_buf end;
    bool can_resume;
} Intrusion;

bool clunk_is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT;
}

void clunk_call_before_handlers(void (*write_back)(void))
{
    clunk_os.handler_hooks.before = write_back;
}

void clunk_ask_before_handlers(bool (*postpones)(void))
{
    clunk_os.handler_hooks.postpones = postpones;
}

bool clunk_has_interrupted_runtime(void)
{
    return clunk_os_thread.signals.intrusion != NULL;
}

static void call_handler(const ClunkSignal *signal)
{
    signal->handler(signal->number, signal->information, signal->context);
}

// What the handler does is the program's doing.
static void intrude(const ClunkSignal *signal)
{
    Intrusion intrusion = {.can_resume = !clunk_is_fault(signal->number)};
    Intrusion *outer = clunk_os_thread.signals.intrusion;
    if (clunk_os_thread.signals.job)
        clunk_os_thread.signals.job->has_run_handler = true;
    clunk_os_thread.signals.intrusion = &intrusion;
    unsigned depth = clunk_suspend_runtime();
    if (!sigsetjmp(intrusion.end, false))
        call_handler(signal);
    clunk_resume_runtime(depth);
    clunk_os_thread.signals.intrusion = outer;
}

// The mask in the context is the thread's once the system's handler has returned.
static void postpone(const ClunkSignal *signal)
{
    int program_errno = errno;
    sigset_t *mask = &((ucontext_t *)signal->context)->uc_sigmask, own;
    sigaddset(mask, signal->number);
    sigemptyset(&own);
    sigaddset(&own, signal->number);
    pthread_sigmask(SIG_BLOCK, &own, NULL);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal->number, signal->information);
    if (!clunk_os_thread.entry.postponed_signals)
        clunk_os_thread.signals.postponed_at = clunk_nanoseconds();
    clunk_os_thread.entry.postponed_signals |= clunk_signal_bit(signal->number);
    errno = program_errno;
}

bool clunk_take_signal(const ClunkSignal *signal)
{
    if (!clunk_is_fault(signal->number) && clunk_os.handler_hooks.postpones &&
        clunk_os.handler_hooks.postpones()) {
        postpone(signal);
        return false;
    }
    if (!clunk_thread_is_in_runtime()) {
        if (clunk_os.handler_hooks.before)
            clunk_os.handler_hooks.before();
        call_handler(signal);
    } else if (clunk_is_fault(signal->number) ||
               (clunk_os_thread.signals.job && clunk_os_thread.signals.job->admits_handlers)) {
        intrude(signal);
    } else {
        postpone(signal);
        return false;
    }
    return true;
}

void clunk_set_interruptions(ClunkInterruptions *interruptions)
{
    CLUNK_ASSERT(clunk_thread_is_in_runtime());
    clunk_os_thread.signals.job = interruptions;
}

void clunk_postpone_handlers(void)
{
    if (clunk_os_thread.signals.job)
        clunk_os_thread.signals.job->admits_handlers = false;
}

bool clunk_signal_stops_job(void)
{
    ClunkInterruptions *job = clunk_os_thread.signals.job;
    if (job &&
        (job->jump || (clunk_os_thread.entry.postponed_signals &&
                       clunk_nanoseconds() - clunk_os_thread.signals.postponed_at > job->patience)))
        job->has_stopped = true;
    return job && job->has_stopped;
}

bool clunk_postpone_jump(ClunkJumpFunction *jump, void *place, int value)
{
    Intrusion *intrusion = clunk_os_thread.signals.intrusion;
    ClunkInterruptions *job = clunk_os_thread.signals.job;
    uintptr_t target = clunk_jump_target(place);
    if (target > (uintptr_t)__builtin_frame_address(0) && target < (uintptr_t)intrusion)
        return true;
    if (!intrusion->can_resume)
        return false;
    job->admits_handlers = false;
    job->place = place;
    job->value = value;
    job->mask = clunk_signal_mask();
    job->jump = jump;
    clunk_jump_unseen(intrusion->end);
}

void clunk_make_postponed_jump(const ClunkInterruptions *interruptions)
{
    if (!interruptions->jump)
        return;
    pthread_sigmask(SIG_SETMASK, &interruptions->mask, NULL);
    interruptions->jump(interruptions->place, interruptions->value);
}
