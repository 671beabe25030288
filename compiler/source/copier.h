// Copies one of the user's files to the output with other text mixed in, such that no two tokens
// run together and every line keeps its file name and number.
#pragma once

#include "source/origins.h"

typedef struct {
    Arena *arena;
    FILE *out;
    const Inclusion *inclusion;
    size_t offset;    // The raw text before this has been copied or dropped.
    unsigned line;    // The physical line that the output is level with.
    size_t numbering; // The one in force there.
    char last;        // Written last.
    bool follows_splice;
    size_t column;     // The bytes on the output's last line.
    bool is_displaced; // Set this between tokens, and the raw text goes on at its own column.
} Copier;

// The output must be at the start of a line. Writes the file's first #line.
Copier copier_start(Arena *arena, FILE *out, const Inclusion *inclusion);
// Copies the rest of the file, and ends its last line.
void copier_finish(Copier *copier);

// Copies the raw text that comes before the token.
void copier_copy_to(Copier *copier, const Lexeme *token);
// Leaves out the raw text up to the end of the token, except for its newlines.
void copier_drop_through(Copier *copier, const Lexeme *token);
// Copies up to the token, and leaves out just that.
void copier_drop(Copier *copier, const Lexeme *token);

// `text` has no newline.
void copier_put(Copier *copier, const char *text);
void copier_move_down(Copier *copier, unsigned line);
// Acts on `is_displaced` now, for a caller that puts the next token itself.
void copier_realign(Copier *copier);

// Whole lines can be written to `out` between these two.
void copier_interrupt(Copier *copier);
void copier_resume(Copier *copier);
