#pragma once

#include "ir/ir.h"

// Returns what is wrong with the function's structure or types, or NULL. Any answer is our bug.
const char *verify_function(Arena *arena, const Function *function);
