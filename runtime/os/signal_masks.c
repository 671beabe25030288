#include "os/signal_masks.h"

#include <errno.h>

sigset_t clunk_signal_mask(void)
{
    sigset_t mask;
    sigemptyset(&mask); // The kernel fills only a part.
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return mask;
}

bool clunk_may_be_in_handler(void)
{
    int program_errno = errno;
    sigset_t mask = clunk_signal_mask();
    bool is_handled = false;
    for (int number = 1; number < NSIG && !is_handled; number++) {
        struct sigaction action;
        is_handled = sigismember(&mask, number) == 1 && sigaction(number, NULL, &action) == 0 &&
                     action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    }
    errno = program_errno;
    return is_handled;
}

void clunk_admit_signal(int number)
{
    sigset_t admitted, before;
    sigemptyset(&admitted);
    sigaddset(&admitted, number);
    pthread_sigmask(SIG_UNBLOCK, &admitted, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
