// The control variable of a cilk_for.
#pragma once

#include "ir/expression.h"

// `stride` is a long, in bytes for a pointer, and `iteration` is an unsigned long.
Expression *value_at_iteration(Arena *arena, Expression *first, Expression *stride,
                               Expression *iteration);
