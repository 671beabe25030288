// Arguments of the form @FILE, which stand for the words in FILE.
#pragma once

#include "source/diagnostics.h"

// Appends `words` to `expanded`, with each @FILE replaced. Returns false after reporting an error.
bool expand_response_files(Arena *arena, Diagnostics *diagnostics, const TextList *words,
                           TextList *expanded);

// Splits as gcc does: at white space, except inside quotes or after a backslash.
TextList split_response_file(Arena *arena, const char *text);
