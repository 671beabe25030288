#include "os/signals/signal_masks.h"

sigset_t clunk_signal_mask(void)
{
    sigset_t mask;
    sigemptyset(&mask); // The kernel fills only a part.
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return mask;
}

void clunk_admit_signal(int number)
{
    sigset_t admitted, before;
    sigemptyset(&admitted);
    sigaddset(&admitted, number);
    pthread_sigmask(SIG_UNBLOCK, &admitted, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
