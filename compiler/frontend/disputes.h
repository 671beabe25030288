// Pragmas and attributes that gcc and clang do not read alike. What they reach cannot be told from
// clang's syntax tree, so they keep a whole file on the host.
#pragma once

#include "ir/ir.h"
#include "source/tokens.h"

// The first in the file. Its reason is NULL if there is none.
Obstacle find_dispute(Arena *arena, const TokenStream *stream);
