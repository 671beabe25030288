// The structure of a file's #if directives.
#pragma once

#include "source/raw_file.h"

// Indices of raw tokens: an #if, each #elif or #else of it, and its #endif. A branch is the text
// between two of them.
typedef IndexList Conditional;
typedef LIST(Conditional) Conditionals;

bool is_conditional_directive(const RawToken *token);

// In the order of their first directives. The preprocessor has accepted the file.
Conditionals find_conditionals(Arena *arena, const RawFile *file);

// A preprocessor that has seen one may pass over later inclusions of the file without a trace.
bool is_include_guard(const RawFile *file, Conditional conditional);

// Whether any directive in its branches has a name that starts with `prefix`.
bool encloses_directive(const RawFile *file, Conditional conditional, const char *prefix);
