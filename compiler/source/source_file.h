// Reads source files as people save them.
#pragma once

#include "source/diagnostics.h"

// The text lacks any byte order mark. It is NULL, with errno set, if the file cannot be read.
SourceFile read_source_file(Arena *arena, const char *path);

// The length of the LF, CRLF or CR at `text`, or 0.
static inline size_t newline_length(const char *text)
{
    if (text[0] == '\r')
        return text[1] == '\n' ? 2 : 1;
    return text[0] == '\n';
}
