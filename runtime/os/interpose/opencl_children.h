// Keeps the OpenCL driver's child processes, such as PoCL's linker, out of the program's sight.
#pragma once

// Finds the C library's functions, which a signal handler could not do safely.
void clunk_find_child_functions(void);
