// Sleeping on a word of memory. Unlike a condition variable, it has no state that a fork or a jump
// out of a signal handler could spoil.
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Returns at once unless the word has this value, and may return early. A time of 0 has no end.
static inline void clunk_futex_wait(atomic_uint *word, unsigned value, uint64_t nanoseconds)
{
    int program_errno = errno;
    struct timespec time = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, nanoseconds ? &time : NULL);
    errno = program_errno;
}

static inline void clunk_futex_wake(atomic_uint *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}
