// Whether a debugger has started the program.
#pragma once

#include <stdbool.h>

// Once, before main. Any process that uses ptrace counts.
void clunk_look_for_debugger(void);
bool clunk_has_debugger(void);
