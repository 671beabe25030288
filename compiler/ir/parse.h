// Reads what ir/print.h prints, so that a pass can be tested alone. docs/internals/ir.md has the
// syntax.
#pragma once

#include "ir/ir.h"
#include "ir/stage.h"

// Returns NULL after reporting the first mistake. The program has yet to be verified, and its calls
// to be analysed. Its locations are those of the text.
Program *parse_program(Arena *arena, Diagnostics *diagnostics, const SourceFile *file,
                       IrStage *stage);
