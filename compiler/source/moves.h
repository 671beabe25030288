// Moves pieces of a function's text to after the function, once the rewriter has written it.
//
// Insertions mark the function and the pieces, which may nest. Each piece is compiled with the
// macros and under the conditions that held where it stood.
#pragma once

#include "support/arena.h"

#include <stdio.h>

#define BEGIN_DEFINITION "\n#clunk_definition\n"
#define END_DEFINITION "\n#clunk_end_definition\n"
#define BEGIN_MOVE "\n#clunk_move\n"
#define END_MOVE "\n#clunk_end_move\n"

void write_with_moves(Arena *arena, const char *text, FILE *out);
