// Times one thread's strands, without the time in which it was preempted: a few milliseconds of
// that would outweigh the whole span of most programs. Time asleep or blocked does count.
#pragma once

#include <stdint.h>
#include <time.h>

// All in nanoseconds.
typedef struct {
    int64_t last;         // The reading at the end of the last lap.
    int64_t reading_cost; // Of the clock, which each lap includes once.
    // At the end of the last long lap:
    int64_t time_off; // The clock less the thread's processor time.
    long waits, preemptions;
} Stopwatch;

// No preemption is shorter, and asking about them costs a hundredth of this.
enum { LONG_LAP = 50000 };

void clunk_stopwatch_start(Stopwatch *watch);
// Returns the lap that has just ended, less any preemption.
int64_t clunk_stopwatch_correct(Stopwatch *watch, int64_t lap);

static inline int64_t clunk_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// Drops the time since the last lap.
static inline void clunk_stopwatch_skip(Stopwatch *watch)
{
    watch->last = clunk_read_clock(CLOCK_MONOTONIC);
}

// Never 0, so that parallelism is defined.
static inline int64_t clunk_stopwatch_lap(Stopwatch *watch)
{
    int64_t start = watch->last;
    clunk_stopwatch_skip(watch);
    int64_t lap = watch->last - start - watch->reading_cost;
    if (lap > LONG_LAP)
        lap = clunk_stopwatch_correct(watch, lap);
    return lap > 0 ? lap : 1;
}
