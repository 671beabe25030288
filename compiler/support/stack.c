#include "support/stack.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

// Linux leaves at least 128 MiB free for the stack, so its limit can be raised this far at any
// time.
enum { STACK_BYTES = 100 << 20, LARGEST_FRAME = 1 << 20, HANDLER_BYTES = 1 << 18 };

static uintptr_t top, reach;
static struct sigaction earlier;

bool enlarge_stack(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    if (limit.rlim_cur < STACK_BYTES)
        limit.rlim_cur = limit.rlim_max < STACK_BYTES ? limit.rlim_max : STACK_BYTES;
    return setrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= STACK_BYTES;
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (fault->si_code > 0 && top - (uintptr_t)fault->si_addr < reach) {
        fputs("clunkcc: error: types or calls nest too deeply for the compiler's stack\n", stderr);
        exit(EXIT_FAILURE); // Not _exit: the driver's handler removes partial outputs.
    }
    sigaction(number, &earlier, NULL);
    if (fault->si_code <= 0) // It was sent; a true fault repeats by itself.
        raise(number);
}

void catch_stack_overflow(void)
{
    static char spare[HANDLER_BYTES];
    struct rlimit limit;
    stack_t current;
    if (top || getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    top = (uintptr_t)__builtin_frame_address(0);
    reach = limit.rlim_cur + LARGEST_FRAME;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &earlier);
}
