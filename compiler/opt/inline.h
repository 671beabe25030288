// Replaces a call by the callee's code.
#pragma once

#include "ir/ir.h"

// In instructions and blocks.
size_t size_of_function(const Function *function);

// The block ends at the call. The callee's blocks, and the rest of this one, join the function's
// list, which the caller has to tidy.
void inline_call(Arena *arena, Function *function, Block *block, size_t position);

// Takes off the device what no entry calls any more.
void drop_unreached_functions(Program *program);
