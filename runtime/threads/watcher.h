// A thread that looks at running jobs now and then. It opens one that was expected to be tiny
// and is not, and asks the monitors. It sleeps while there are no such jobs.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    // A root begins its job and reads this under its own lock. The watcher says here that it is
    // asleep and then looks at each root under that lock, so one of the two notices the other.
    atomic_uint state;
} ClunkWatcher;

// For a root that has just begun a job, and holds its own lock.
bool clunk_watcher_is_awake(void);
// Returns false if there can be no watcher.
bool clunk_wake_watcher(void);

// Ends the thread, which starts again when it is next needed.
void clunk_end_watcher(void);
// For the child of a fork.
void clunk_forget_watcher(void);
