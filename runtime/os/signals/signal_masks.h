// A thread's mask of signals, and how a worker makes an exception to its own.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// For sets of signals that have to be small or atomic.
static inline uint64_t clunk_signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

sigset_t clunk_signal_mask(void);

// Lets the calling thread take this signal, if it is pending.
void clunk_admit_signal(int number);
