// Adapts directives to a text that holds all of the user's headers and may be compiled anywhere.
#pragma once

#include "source/copier.h"

// For an #include whose header is not written in its place.
void adapt_include(Copier *copier, const Origins *origins, const Include *include);

// For any other directive.
void adapt_directive(Copier *copier, const Origins *origins, const RawToken *directive);

// The absolute path of the file of that name beside the one being copied, or NULL if there is none.
const char *find_neighbour(const Copier *copier, const char *name, size_t length);

// Whether the name is one of those by which a program asks about its compiler.
bool names_compiler(const char *name);

// Whether gcc and clang may give different meanings to that word of a directive.
bool tells_compilers_apart(const LexemeList *words, size_t index);

// Whether a directive of the user's may give the host compiler other code than clang has seen.
bool asks_which_compiler(const Origins *origins);
