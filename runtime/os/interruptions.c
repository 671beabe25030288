#include "os/interruptions.h"

#include "os/signal_masks.h"
#include "os/threads.h"
#include "support/clock.h"

#include <clunk/holds.h>
#include <errno.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// A call of a handler that has interrupted the runtime.
typedef struct {
    sigjmp_buf end;
    bool can_resume;
} Intrusion;

static void (*settle_for_handler)(void);
static bool (*scheduler_postpones)(void);

static CLUNK_THREAD_LOCAL struct {
    ClunkInterruptions *volatile job;
    Intrusion *volatile intrusion;
    _Atomic uint64_t postponed; // A bit for each signal, which is blocked and pending.
    volatile uint64_t postponed_at;
} thread;

bool clunk_is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGSYS || number == SIGABRT;
}

void clunk_call_before_handlers(void (*settle)(void))
{
    settle_for_handler = settle;
}

void clunk_ask_before_handlers(bool (*postpones)(void))
{
    scheduler_postpones = postpones;
}

bool clunk_has_interrupted_runtime(void)
{
    return thread.intrusion != NULL;
}

static void call_handler(const ClunkSignal *signal)
{
    signal->handler(signal->number, signal->information, signal->context);
}

// What the handler does is the program's doing.
static void intrude(const ClunkSignal *signal)
{
    Intrusion intrusion = {.can_resume = !clunk_is_fault(signal->number)};
    Intrusion *outer = thread.intrusion;
    if (thread.job)
        thread.job->has_run_handler = true;
    thread.intrusion = &intrusion;
    unsigned depth = clunk_suspend_runtime();
    if (!sigsetjmp(intrusion.end, false))
        call_handler(signal);
    clunk_resume_runtime(depth);
    thread.intrusion = outer;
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
    if (!thread.postponed)
        thread.postponed_at = clunk_nanoseconds();
    thread.postponed |= clunk_signal_bit(signal->number);
    errno = program_errno;
}

bool clunk_take_signal(const ClunkSignal *signal)
{
    if (!clunk_is_fault(signal->number) && scheduler_postpones && scheduler_postpones()) {
        postpone(signal);
        return false;
    }
    if (!clunk_thread_is_in_runtime()) {
        if (settle_for_handler)
            settle_for_handler();
        call_handler(signal);
    } else if (clunk_is_fault(signal->number) || (thread.job && thread.job->admits_handlers)) {
        intrude(signal);
    } else {
        postpone(signal);
        return false;
    }
    return true;
}

void clunk_take_postponed_signals(void)
{
    uint64_t postponed = thread.postponed;
    if (!postponed)
        return;
    thread.postponed = 0;
    sigset_t signals;
    sigemptyset(&signals);
    for (int number = 1; number < NSIG; number++)
        if (postponed & clunk_signal_bit(number))
            sigaddset(&signals, number);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void clunk_set_interruptions(ClunkInterruptions *interruptions)
{
    thread.job = interruptions;
}

void clunk_postpone_handlers(void)
{
    if (thread.job)
        thread.job->admits_handlers = false;
}

bool clunk_signal_stops_job(void)
{
    ClunkInterruptions *job = thread.job;
    if (job && (job->jump ||
                (thread.postponed && clunk_nanoseconds() - thread.postponed_at > job->patience)))
        job->has_stopped = true;
    return job && job->has_stopped;
}

bool clunk_postpone_jump(ClunkJumpFunction *jump, void *place, int value)
{
    Intrusion *intrusion = thread.intrusion;
    ClunkInterruptions *job = thread.job;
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
