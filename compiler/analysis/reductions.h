// Integer sums, maxima and minima, which may be regrouped and reordered freely.
#pragma once

#include "ir/ir.h"

Expression *reduction_identity(Arena *arena, Reduction reduction, Type type);
Expression *reduce(Arena *arena, Reduction reduction, Expression *total, Expression *term);

// The operand, if the value converts one integer to another; otherwise the value.
Expression *without_conversion(Expression *value);

// Whether the selection is the maximum, or the minimum, of its two choices.
bool selects_extreme(const Expression *select, Reduction reduction);

// If `value` is `total` combined with one term, returns that term and sets `reduction`.
Expression *find_term(Arena *arena, Expression *value, const Variable *total, Reduction *reduction);
