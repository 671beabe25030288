// A device evaluates the limit and stride of a cilk_for once, and the serial elision for each
// iteration. That shows if they call a function with a side effect.
#pragma once

#include "ir/ir.h"

// Gives such a loop and its callers an obstacle. Needs the functions' callees.
void check_loop_headers(Program *program);
