// -Wrace: the determinacy races that are certain from one function's code. The rest take a run
// under -fsanitize=cilk.
#pragma once

#include "ir/ir.h"

// For a program as the front end leaves it. Runs analyse_calls.
void warn_of_races(Program *program, Diagnostics *diagnostics);
