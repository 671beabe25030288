// Tells whether a thread is working for the program, or for the runtime and the OpenCL driver.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    volatile unsigned depth;
    // A bit for each signal that waits for the thread to leave. It is blocked and pending.
    _Atomic uint64_t postponed_signals;
} ClunkRuntimeEntry;

// Between these calls, what this thread allocates and the threads that it starts belong to the
// runtime or the OpenCL driver, not to the program. Calls nest. The last call to leave may run
// signal handlers (Note [Handlers] in signals/interruptions.h).
void clunk_enter_runtime(void);
void clunk_leave_runtime(void);

// Whether this thread is between those calls, or was started by one that was.
bool clunk_thread_is_in_runtime(void);

// Between these, a signal handler of the program's runs on a thread that is in the runtime. The
// first returns what the second needs. A new thread calls the second with its first depth.
unsigned clunk_suspend_runtime(void);
void clunk_resume_runtime(unsigned depth);

// For a thread that has left the runtime or the scheduler.
void clunk_take_postponed_signals(void);
