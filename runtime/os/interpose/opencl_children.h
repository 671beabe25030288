// Keeps the OpenCL driver's child processes, such as PoCL's linker, out of the program's sight.
#pragma once

#include <spawn.h>

// Finds the C library's functions, which a signal handler could not do safely.
void clunk_find_child_functions(void);

// What posix_spawn does within the runtime. Hidden, or the next copy's would come back to this one.
__typeof__(posix_spawn) clunk_spawn_for_opencl __attribute__((visibility("hidden")));
