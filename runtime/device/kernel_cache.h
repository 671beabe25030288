// The folder that has this process's kernels: the user's cache or, where a builder cannot write to
// that, a temporary one.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    char *_Atomic temporary; // NULL unless there is one.
    atomic_flag has_warned;  // Of a folder that others can write to.
} ClunkCacheFolders;

// NULL if there is none.
const char *clunk_kernel_cache(void);

// Changes to a temporary one that can be written to, and returns whether there is one.
bool clunk_make_temporary_cache(void);

// Whoever has been handed such a one removes it once the program has ended.
bool clunk_kernel_cache_is_temporary(void);
void clunk_remove_temporary_cache(const char *path);
