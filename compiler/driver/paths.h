// The parts of file names.
#pragma once

#include "support/arena.h"

#include <stdbool.h>

// For "src/fib.cilk" these give "src", "fib", "cilk" and, with the suffix "d", "src/fib.d".
const char *path_folder(Arena *arena, const char *path);
const char *path_stem(Arena *arena, const char *path);
const char *path_suffix(const char *path);
const char *path_with_suffix(Arena *arena, const char *path, const char *suffix);

// Absolute, or "." if it cannot be found.
const char *working_folder(Arena *arena);
// `path` as seen from `folder`.
const char *path_from(Arena *arena, const char *folder, const char *path);
// For "/a/./b//../c" this gives "/a/c", without a look at the disk. `path` is absolute.
const char *path_without_dots(Arena *arena, const char *path);

// Whether both paths lead to one existing file.
bool is_same_file(const char *first, const char *second);
