// Edits to the tokens of a stream, applied to the user's original text.
//
// What clang has preprocessed does not compile with gcc, so the host file is the original text,
// comments and directives included. Only a macro use with an edit inside is replaced by its
// tokens, which lets edits reach into macros. The user's own headers are written in place of their
// #include, and #line keeps every line at its original file and number.
#pragma once

#include "source/tokens.h"

typedef struct Rewriter Rewriter;

Rewriter *rewriter_create(Arena *arena, const TokenStream *stream);

// `token` indexes the stream, and `text` is a single line. Insertions at one place appear in the
// order in which they were made. A later replacement wins over an earlier one.
void rewriter_insert_before(Rewriter *rewriter, size_t token, const char *text);
void rewriter_insert_after(Rewriter *rewriter, size_t token, const char *text);
void rewriter_replace(Rewriter *rewriter, size_t token, const char *text);

// Whether text can go before the first token and after the last, with no more macros expanded than
// the replacements so far have made necessary.
bool rewriter_can_enclose(Rewriter *rewriter, size_t first, size_t last);

// Ends with a newline. Returns false after reporting an edit that has no place in the text.
bool rewriter_write(Rewriter *rewriter, Diagnostics *diagnostics, FILE *out);
