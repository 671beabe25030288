// Checks a function's structure and types, which are the same at every stage.
#pragma once

#include "ir/ir.h"

// In what a pass has made, any fault is our bug.
typedef struct {
    const char *what; // Follows "the function has". NULL if there is no fault.
    Location location;
} Fault;

Fault verify_function(Arena *arena, const Function *function);
