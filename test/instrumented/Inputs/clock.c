// A clock that only `take` advances, so that work and span have exact values.
#include <time.h>

static _Thread_local long elapsed;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){.tv_sec = elapsed};
    return 0;
}

int take(int seconds)
{
    elapsed += seconds;
    return seconds;
}
