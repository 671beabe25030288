#pragma once

#include <clunk/holds.h>

// Identifies the outermost cilk_for whose iterations this thread is running, or NULL.
extern CLUNK_THREAD_LOCAL const void *clunk_host_loop;

// From now on, a segmentation fault in a task ends the program with a message and status 1. Other
// faults take their usual course, and so do all if the program has a handler of its own.
void clunk_explain_crashes(void);

// Names the job whose kernels are following the host's pointers; NULL once none is.
void clunk_set_shared_job(const char *name);
