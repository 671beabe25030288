// Pragmas, attributes and types that gcc and clang do not read alike. What they reach cannot be
// told from clang's syntax tree, so they keep a whole file on the host.
#pragma once

#include "frontend/syntax/syntax.h"
#include "ir/ir.h"

// Its reason is NULL if there is none.
Obstacle find_dispute(const Syntax *syntax);

// Gives the function an obstacle if one of the preprocessors' disputes reaches it.
void apply_disputes(const TokenStream *stream, Function *function);
