// Stands in front of the functions that tie output, or rand, to the program's own memory or code. A
// device only leaves its output for the host to write, and so could follow neither.
#pragma once

#include <stdbool.h>

bool clunk_program_has_memory_streams(void);
bool clunk_program_has_conversions(void); // For printf.
bool clunk_program_has_generator(void);   // A state for rand, in its own memory.
