#pragma once

#include "ir/ir.h"

// Whether a reducer's `reduce(left, right)` plainly gives the same for its views in either order:
// it combines them member by member, each by a sum, product, extreme, or bitwise or logical
// operation. The function is tidy, and its helpers are inlined.
bool commutes(Arena *arena, const Function *reduce);
