// Finds the host compiler, and the files that were installed with clunkcc.
#pragma once

#include "source/diagnostics.h"

typedef struct {
    const char *host_compiler;
    const char *target;       // The host compiler's triple.
    const char *host_headers; // The folder of those that come with the host compiler.
    const char *include_folder;
    const char *runtime_library;
    const char *missing_architecture; // The target's, if the runtime has not been built for it.
    bool host_is_clang;               // Known only after identify_host_compiler.
} Toolchain;

// Of clunkcc's executable. Returns NULL after reporting an error.
const char *find_own_folder(Arena *arena, Diagnostics *diagnostics);

// `host_compiler` is a name or a path. `target` is the triple that an option gives it, or NULL.
// Returns false after reporting an error.
bool find_toolchain(Arena *arena, Diagnostics *diagnostics, const char *host_compiler,
                    const char *target, Toolchain *toolchain);
// Reports an error, and returns false, if there is none for the target.
bool require_runtime(const Toolchain *toolchain, Diagnostics *diagnostics);
// Runs it, and returns whether that worked.
bool identify_host_compiler(Arena *arena, Toolchain *toolchain);
