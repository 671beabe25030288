// The parts of file names.
#pragma once

#include "support/arena.h"

#include <stdbool.h>

// For "src/fib.cilk" these give "src", "fib", "cilk" and, with the suffix "d", "src/fib.d".
const char *path_folder(Arena *arena, const char *path);
const char *path_stem(Arena *arena, const char *path);
const char *path_suffix(const char *path);
const char *path_with_suffix(Arena *arena, const char *path, const char *suffix);

// Whether both paths lead to one existing file.
bool is_same_file(const char *first, const char *second);
