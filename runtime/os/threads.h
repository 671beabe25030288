// Tells the program's threads from those of the runtime and the OpenCL driver.
#pragma once

#include <stdbool.h>

// Between these calls, what this thread allocates and the threads that it starts belong to the
// runtime or the OpenCL driver, not to the program. Calls nest. The last call to leave may run
// signal handlers (Note [Handlers] in interruptions.h).
void clunk_enter_runtime(void);
void clunk_leave_runtime(void);

// Whether this thread is between clunk_enter_runtime and clunk_leave_runtime, or was
// started by one that was.
bool clunk_thread_is_in_runtime(void);

// Between these, a signal handler of the program's runs on a thread that is in the runtime. The
// first returns what the second needs.
unsigned clunk_suspend_runtime(void);
void clunk_resume_runtime(unsigned former_depth);

// Not in a library that came by dlopen.
bool clunk_sees_thread_starts(void);

// Whether the program has ever started a thread of its own. True when in doubt.
bool clunk_program_has_threads(void);

// Whether any that it has started is still running. Likewise true when in doubt.
bool clunk_program_has_live_threads(void);
