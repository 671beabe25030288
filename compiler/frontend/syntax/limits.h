// The limits on a source's size and nesting, which keep libclang and the lifter, both of which
// recurse, within their stack.
#pragma once

#include "frontend/syntax/keywords.h"

// Reports the place at which a limit is passed, if there is one.
bool check_limits(Arena *arena, Diagnostics *diagnostics, const MarkedTokens *marked);
