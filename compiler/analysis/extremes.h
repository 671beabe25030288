// Recognises a maximum or a minimum, however its comparisons are nested.
#pragma once

#include "ir/ir.h"

// Whether a selection always yields the largest of the terms that it compares, or always the
// smallest. Those terms are added to `compared`, which starts empty. Conversions are ignored.
bool is_extreme(Arena *arena, const Expression *selection, ExpressionList *compared);
