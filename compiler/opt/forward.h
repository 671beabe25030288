// Clears up after inlining, in a function without spawns.
#pragma once

#include "ir/ir.h"

// Replaces each variable that only ever holds one constant, parameter or fixed address by that,
// and drops assignments to variables that nothing reads. Leaves the function tidy.
void forward_values(Arena *arena, Function *function);
