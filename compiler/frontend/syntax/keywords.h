// Finds Cilk's keywords among the tokens, and writes the tokens out as C that clang can parse.
// The lifter then matches each keyword to the syntax that starts where it stood.
#pragma once

#include "source/tokens.h"

typedef enum {
    KEYWORD_NONE,
    KEYWORD_CILK,
    KEYWORD_SPAWN,
    KEYWORD_SYNC,
    KEYWORD_SCOPE,
    KEYWORD_FOR,
    KEYWORD_REDUCER,
    KEYWORD_INLET,
    KEYWORD_ABORT,
    KEYWORD_SYNCHED,
    KEYWORD_IGNORED, // Cilk-5's qualifiers, Cilk's pragmas and a reducer's arguments.
} Keyword;

typedef struct {
    const TokenStream *stream;
    LIST(Token) tokens; // The stream's, then the device library's.
    size_t library_start;
    bool is_cilk5;
    Keyword *keywords; // For each token.
    char *text;        // For clang.
    size_t text_size;
    size_t *offsets; // For each token, in `text`.
} MarkedTokens;

Keyword *find_keywords(Arena *arena, const TokenStream *stream);
// The colon of the first `a[start:length]`, which is Cilk Plus's, or NULL.
const Token *find_array_section(const TokenStream *stream);
MarkedTokens mark_tokens(Arena *arena, const TokenStream *stream);

// What stands for a keyword in the serial elision.
const char *elided_spelling(Keyword keyword);

size_t token_at_offset(const MarkedTokens *marked, size_t offset);
bool token_is(const MarkedTokens *marked, size_t token, const char *text);
// The bracket that closes the one at `opening`, or else the last token.
size_t closing_bracket(const Token *tokens, size_t opening);
