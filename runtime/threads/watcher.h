// A thread that looks at running jobs now and then. It opens one that was expected to be tiny
// and is not, and asks the monitors. It sleeps while there are no such jobs.
#pragma once

#include <stdbool.h>

// For a root that has just begun a job, and holds its own lock.
bool clunk_watcher_is_awake(void);
// Returns false if there can be no watcher.
bool clunk_wake_watcher(void);

// Ends the thread, which starts again when it is next needed.
void clunk_end_watcher(void);
// For the child of a fork.
void clunk_forget_watcher(void);
