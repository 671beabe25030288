// Lets the device take over a cilk_for that the host has begun.
#pragma once

#include "ir/ir.h"

// Afterwards only such loops have a `loop_syntax`. After their captures they take a flag, and then
// a value for each variable that they declare. If the flag is set, their start has no effect but to
// give the variables those values.
void make_loops_resumable(Program *program);
