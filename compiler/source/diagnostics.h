// Messages to the user, in clang's format: `file:line:col: error: ...`, the line and a caret.
#pragma once

#include "support/list.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *path; // As the preprocessor spelled it.
    const char *text; // NULL if the file has not been read; NUL-terminated otherwise.
    size_t size;
    bool is_library; // Of the device's C library.
} SourceFile;

typedef LIST(SourceFile) SourceFiles;

// A place in the user's own text. A zeroed location stands for none.
typedef struct {
    const SourceFile *file;
    unsigned line, column; // From 1; the column counts bytes.
} Location;

typedef enum {
    WARNING_HOST_ONLY,
    WARNING_INEXACT_MATH,
    WARNING_LARGE_FRAME,
    WARNING_RACE,
    WARNING_SERIAL_SPAWNS,
    WARNING_COUNT
} Warning;
typedef enum { SEVERITY_WARNING, SEVERITY_IGNORED, SEVERITY_ERROR } Severity;

typedef struct {
    FILE *stream;
    Severity severity[WARNING_COUNT];
    unsigned error_count; // Repeats count, although they are not printed.

    // A macro can repeat one mistake many times at one place. These start zeroed.
    uint64_t recent_hashes[32];
    unsigned printed_count;
    bool is_muted; // The last message was not printed, so neither are its notes.
} Diagnostics;

// The name that follows -W.
const char *warning_name(Warning warning);

void silence_warnings(Diagnostics *diagnostics);

void report_error(Diagnostics *diagnostics, Location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Returns whether anything was printed, so that notes can follow.
bool report_warning(Diagnostics *diagnostics, Warning warning, Location location,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));
void report_note(Diagnostics *diagnostics, Location location, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
