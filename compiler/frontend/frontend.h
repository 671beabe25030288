// Parses Cilk with libclang and lifts it to the IR. No libclang type leaves this folder.
#pragma once

#include "ir/ir.h"
#include "source/tokens.h"

// Whether the file is in Cilk-5's dialect, going by its name.
bool is_cilk5_path(const char *path);
bool uses_cilk(Arena *arena, const TokenStream *stream);

// Lifts every function of the user's, and what they call. One that cannot run on a device has an
// obstacle; its control flow, calls and spawns are still true, but nothing else about it is.
// Returns NULL after reporting errors.
Program *lift_program(Arena *arena, Diagnostics *diagnostics, const TokenStream *stream,
                      const TextList *parser_options);
