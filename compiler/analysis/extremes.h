// Recognises a maximum or a minimum, however its comparisons are nested.
#pragma once

#include "ir/ir.h"

// Conversions that keep every value are always looked through.
typedef enum { KEEP_NARROWING, IGNORE_NARROWING } Conversions;

// REDUCE_MAX if a selection always yields the largest of the terms that it compares, REDUCE_MIN if
// the smallest, and otherwise NO_REDUCTION. Those terms are added to `compared`, which starts
// empty.
Reduction find_extreme(Arena *arena, const Expression *selection, Conversions conversions,
                       ExpressionList *compared);
