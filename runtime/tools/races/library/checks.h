// This folder's wrappers check what the C library reads and writes on the program's behalf.
#pragma once

#include "tools/races/detector.h"
#include "tools/races/real.h"

// The size is worked out only if it is needed.
#define READS(start, size) \
    (clunk_thread.checking ? check_range(start, size, false, CALLER) : (void)0)
#define WRITES(start, size) \
    (clunk_thread.checking ? check_range(start, size, true, CALLER) : (void)0)

REAL(strlen);
REAL(strnlen);

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t string_size(const char *text)
{
    return real_strlen(text) + 1;
}

static inline size_t bounded_size(const char *text, size_t limit)
{
    return smaller(real_strnlen(text, limit) + 1, limit);
}
