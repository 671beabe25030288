// A signal's handler belongs to no strand, so it runs unchecked.
#include "tools/races/detector.h"
#include "tools/races/real.h"

// A handler of one parameter ignores the other two.
static void relay(int number, siginfo_t *details, void *context)
{
    Thread interrupted = clunk_thread;
    clunk_thread.checking = NULL;
    clunk_thread.is_in_handler = true;
    ((__typeof__(relay) *)clunk_process.handlers[number])(number, details, context);
    clunk_thread.is_in_handler = interrupted.is_in_handler;
    clunk_thread.checking = interrupted.checking;
}

#define RELAY ((sighandler_t)(void (*)(void))relay)

// Returns the handler that the relay has called until now.
static sighandler_t interpose(int number, sighandler_t *handler)
{
    if (number <= 0 || number >= NSIG)
        return NULL;
    sighandler_t earlier = (sighandler_t)clunk_process.handlers[number];
    if (*handler != SIG_DFL && *handler != SIG_IGN && *handler != SIG_ERR && *handler != RELAY) {
        clunk_process.handlers[number] = (void (*)(void))*handler;
        *handler = RELAY;
    }
    return earlier;
}

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction relayed = action ? *action : (struct sigaction){0};
    sighandler_t earlier = interpose(number, &relayed.sa_handler);
    int status = real_sigaction(number, action ? &relayed : NULL, old);
    if (status == 0 && old && old->sa_handler == RELAY)
        old->sa_handler = earlier;
    return status;
}

#define WRAP_SIGNAL(name) \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler) \
    { \
        sighandler_t earlier = interpose(number, &handler), old = real_##name(number, handler); \
        return old == RELAY ? earlier : old; \
    }

WRAP_SIGNAL(signal)
WRAP_SIGNAL(__sysv_signal)
