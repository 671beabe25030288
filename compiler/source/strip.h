// Reduces a source to what compiling it again needs: no comments, no skipped text, and no macros
// that nothing uses. What is left keeps its lines and columns.
#pragma once

#include "source/readings.h"

typedef struct {
    SourceFiles files; // The user's.
    Map used_macros;   // A set.
} StrippedSource;

// `command_macros` are the names that options define. `supplier` reads the system's headers, since
// they may test the user's macros.
StrippedSource strip_source(const Readings *readings, const TextList *command_macros,
                            FileSupplier supplier);

// For text that clunkcc has written itself.
const char *strip_comments(Arena *arena, const char *text);
