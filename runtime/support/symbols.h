// For the functions of the C library that the runtime stands in front of.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

// Finds the definition that ours hides, and returns whether there is one. `function` is the address
// of a pointer, since ISO C has no conversion from `void *` to a function pointer. Inline, because
// the search starts after the library that makes the call.
static inline bool clunk_find_next(void *function, const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}
