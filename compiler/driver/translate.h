// The pipeline for one source file: Cilk in, an OpenCL kernel and host C out.
#pragma once

#include "source/diagnostics.h"

typedef enum { SCHEDULE_ROUNDS, SCHEDULE_LEVELS } Schedule;

typedef struct {
    const char *path;
    TextList preprocessor;   // clang and its options, for preprocess().
    TextList parser_options; // Those that change the meaning of C: -std=, -funsigned-char, ...
    const char *preamble;    // Written first in the host file: -D and -U as directives.
    const char *dump_after;  // --dump-ir=PASS, or NULL.
    Schedule schedule;
    bool serial, explain, strict;
} TranslationRequest;

typedef struct {
    const char *host;   // NAME.spec.c; NULL for plain C, which the host compiler takes as it is.
    const char *kernel; // NAME.cl, also embedded in `host`; NULL if nothing runs on a device.
} Translation;

// Returns false once errors have been reported.
bool translate(Arena *arena, Diagnostics *diagnostics, const TranslationRequest *request,
               Translation *result);
