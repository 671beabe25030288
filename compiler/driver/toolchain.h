// Finds the host compiler, and the files that were installed with clunkcc.
#pragma once

#include "source/diagnostics.h"

typedef struct {
    const char *host_compiler;
    const char *include_folder;
    const char *runtime_library;
} Toolchain;

// `host_compiler` is the value of --host-cc, or NULL. Returns false after reporting an error.
bool find_toolchain(Arena *arena, Diagnostics *diagnostics, const char *host_compiler,
                    Toolchain *toolchain);
