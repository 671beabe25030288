// Stands in front of pthread_create, to tell the program's threads from those of the runtime and
// the OpenCL driver.
#pragma once

#include <stdbool.h>

// Not in a library that came by dlopen.
bool clunk_sees_thread_starts(void);

// Whether the program has ever started a thread of its own. True when in doubt.
bool clunk_program_has_threads(void);

// Whether any that it has started is still running. Likewise true when in doubt.
bool clunk_program_has_live_threads(void);
