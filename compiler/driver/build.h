// Carries out a command line: translates the Cilk sources, compiles their host code, and leaves
// the other inputs and the link to the host compiler.
#pragma once

#include "driver/commands.h"

// Returns false once errors have been reported.
bool build(const Driver *driver);
