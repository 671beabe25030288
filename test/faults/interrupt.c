// Ctrl-C ends a job that would never finish, whatever handlers the driver has installed.
// RUN: %clunkcc -Werror=host-only %s -o %t
// DEFINE: %{status} = sh -c 'env --default-signal %t; echo "status $?"'
// RUN: env CLUNK_DEVICE=cpu %{status} | FileCheck %s
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %{status} | FileCheck %s
// RUN: env CLUNK_DEVICE=host %{status} | FileCheck %s
// CHECK: status 130
#include <cilk/cilk.h>
#include <signal.h>
#include <time.h>

static unsigned stir(int depth, unsigned long steps)
{
    unsigned x = 1;
    if (depth == 0) {
        while (steps--)
            x = x * 1664525 + 1013904223;
        return x;
    }
    x = cilk_spawn stir(depth - 1, steps);
    unsigned y = stir(depth - 1, steps);
    cilk_sync;
    return 3 * x + y;
}

int main(void)
{
    // After this job the kernel is built, so the signal falls in a launch.
    stir(1, 1);
    timer_t timer;
    struct sigevent interrupt = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
    if (timer_create(CLOCK_MONOTONIC, &interrupt, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000000}, NULL) != 0)
        return 1;
    return stir(1, -1) == 0;
}
