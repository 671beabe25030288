// Which functions of shared libraries the program calls.
#pragma once

#include <stdbool.h>

// Whether the executable, or the shared library that holds `address`, names this dynamic symbol.
bool clunk_program_imports(const void *address, const char *name);

// Whether calls of this function of the C library go to another definition.
bool clunk_program_redefines(const char *name);
