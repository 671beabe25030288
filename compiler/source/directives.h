// Adapts directives to a text that holds all of the user's headers and may be compiled anywhere.
#pragma once

#include "source/copier.h"

// For an #include whose header is not written in its place.
void adapt_include(Copier *copier, const Origins *origins, const Include *include);

// For any other directive.
void adapt_directive(Copier *copier, const Origins *origins, const RawToken *directive);

// Whether gcc and clang may give different meanings to that word of a directive.
bool tells_compilers_apart(const LexemeList *words, size_t index);

// Whether a directive of the user's may give the host compiler other code than clang has seen.
bool asks_which_compiler(const Origins *origins);
