// Finds the host compiler, and the files that were installed with clunkcc.
#pragma once

#include "source/diagnostics.h"

typedef struct {
    const char *host_compiler;
    const char *target;       // The host compiler's triple.
    const char *host_headers; // The folder of those that come with the host compiler.
    const char *include_folder;
    const char *runtime_library;
    bool host_is_clang; // Known only after identify_host_compiler.
} Toolchain;

// Of clunkcc's executable. Returns NULL after reporting an error.
const char *find_own_folder(Arena *arena, Diagnostics *diagnostics);

// `host_compiler` is a name or a path. Returns false after reporting an error.
bool find_toolchain(Arena *arena, Diagnostics *diagnostics, const char *host_compiler,
                    Toolchain *toolchain);
// Runs it, and returns whether that worked.
bool identify_host_compiler(Arena *arena, Toolchain *toolchain);
