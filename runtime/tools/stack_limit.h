// Instrumented frames are larger, so a recursion that fits in the serial elision needs more stack.
#pragma once

#include <sys/resource.h>

// Linux leaves the main stack this much room, whatever its limit was when the program started.
static inline void clunk_raise_stack_limit(void)
{
    const rlim_t room = 120 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= room)
        return;
    limit.rlim_cur = limit.rlim_max < room ? limit.rlim_max : room;
    setrlimit(RLIMIT_STACK, &limit);
}
