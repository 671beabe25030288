// The names in text that clang has skipped, and that the host compiler may still see.
#pragma once

#include "source/tokens.h"

typedef struct {
    const char *text;
    Location location;
    // The stream's tokens from the conditional or the macro use that hides it. An empty range is
    // just before the token `start`.
    Range tokens;
    bool may_be_written; // Or have its address taken, if it is a variable.
    // NULL if a macro hides it.
    const struct RawToken *raw;
    // Its condition tells compilers apart. The others are all but sure to be skipped by both.
    bool is_disputed;
} UnseenName;

typedef LIST(UnseenName) UnseenNames;

UnseenNames find_unseen_names(Arena *arena, const TokenStream *stream);
