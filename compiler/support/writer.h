// Writes C-like text a line at a time and owns its indentation.
#pragma once

#include "support/arena.h"

#include <stdio.h>

typedef struct {
    FILE *file; // If NULL, nothing is written.
    int depth;
} Writer;

void write_line(Writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void write_blank_line(Writer *out);

// Writes the line and an opening brace, then indents.
void write_open(Writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Closes one brace and opens the next, as in `} else {`.
void write_reopen(Writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Writes a function's signature with the brace on a line of its own, then indents.
void write_open_function(Writer *out, const char *signature);
// `suffix` follows the brace.
void write_close(Writer *out, const char *suffix);

// A file in memory, which must stay where it is while it is open.
typedef struct {
    FILE *file;
    char *text;
    size_t size;
} TextStream;

void text_stream_open(TextStream *stream);
char *text_stream_close(Arena *arena, TextStream *stream);

// The bytes as a C string literal, quotes included.
const char *quote_bytes(Arena *arena, const char *bytes, size_t size);
