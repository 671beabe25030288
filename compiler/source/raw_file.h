// One of the user's files as the tokens and directives written in it, before any preprocessing.
#pragma once

#include "source/macros.h"

typedef enum {
    ROLE_PLAIN,     // No macro can touch it: unless #if skips it, it is in clang's output as it is.
    ROLE_MACRO,     // May start a macro use.
    ROLE_ARGUMENT,  // May be among the arguments of a macro use.
    ROLE_DIRECTIVE, // Stands for a whole directive.
} Role;

typedef struct RawToken {
    Lexeme lexeme;
    Role role;
    size_t line_start;       // The first token of its logical line.
    size_t block;            // How many directives come before it.
    const LexemeList *words; // Of a directive, from its `#`.
} RawToken;

// A #line, or a line marker such as `# 12 "parser.y"`.
typedef struct {
    const LexemeList *operands;
    unsigned line, next_line;
    unsigned branch_line; // Of the innermost #if, #elif or #else around it, or 0.
} LineDirective;

typedef struct {
    SourceFile source;
    LIST(RawToken) tokens;
    LIST(LineDirective) line_directives;
} RawFile;

RawFile *raw_file_create(Arena *arena, SourceFile source);

// Until this is called, every token outside directives is ROLE_PLAIN.
void raw_file_find_macro_uses(RawFile *file, const Macros *macros);

// The first token on or after `line`, or the count of tokens.
size_t raw_file_find_line(const RawFile *file, unsigned line);

// The word after the `#`, or "" if the token is no directive.
const char *directive_name(const RawToken *token);
