#include "os/preemption.h"

#include <sys/resource.h>
#include <time.h>

// So that small jobs seldom pay for a system call.
#define TOLERANCE_MS 1.0

typedef struct {
    double wall_ms, busy_ms;
    long preemptions;
} Reading;

static _Thread_local Reading last;

// Some systems count a thread's time in coarse ticks, so it is believed only after a preemption.
double clunk_preempted_ms(double now_ms)
{
    struct rusage usage;
    struct timespec busy;
    if (getrusage(RUSAGE_THREAD, &usage) != 0 || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy) != 0)
        return 0;
    Reading before = last;
    last =
        (Reading){now_ms, 1e3 * (double)busy.tv_sec + 1e-6 * (double)busy.tv_nsec, usage.ru_nivcsw};
    double idle_ms = (last.wall_ms - before.wall_ms) - (last.busy_ms - before.busy_ms);
    return last.preemptions > before.preemptions && idle_ms > 0 ? idle_ms : 0;
}

void clunk_forget_preemptions(double now_ms)
{
    if (now_ms - last.wall_ms > TOLERANCE_MS)
        clunk_preempted_ms(now_ms);
}
