// Removes the files that must not outlive a run, however it ends: temporary files always, and
// outputs unless it succeeds. The state is global because a signal handler needs it.
#pragma once

#include "support/arena.h"

#include <stdbool.h>

// A private folder, made on first use and removed with all that is in it. NULL, with errno set,
// if it cannot be made.
const char *temporary_folder(Arena *arena);

// Only regular files are ever removed, so /dev/null is a safe output.
void remove_on_failure(Arena *arena, const char *path);

// For a folder that this run makes, after its parent. It stays if anything else is left in it.
void remove_folder_on_failure(Arena *arena, const char *path);

// Call before the arena is destroyed.
void clean_up(bool succeeded);
