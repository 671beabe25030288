// The steps that lead from a lifted program to an OpenCL kernel.
#pragma once

#include "ir/ir.h"

typedef enum { SCHEDULE_ROUNDS, SCHEDULE_LEVELS } Schedule;

typedef struct {
    const char *path;
    TextList preprocessor;   // clang and its options, for preprocess().
    TextList parser_options; // Those that change the meaning of C: -std=, -funsigned-char, ...
    const char *preamble;    // Written first in the host file: -D and -U as directives.
    const char *dump_after;  // --dump-ir=PASS[:FORM], or NULL.
    Schedule schedule;
    bool serial, explain, strict, may_approximate;
    bool is_covered;  // --coverage
    bool is_profiled; // The host compiler makes some of its code count executions.
} TranslationRequest;

typedef struct {
    const char *host;   // NAME.spec.c; NULL for plain C, which the host compiler takes as it is.
    const char *kernel; // NAME.cl, also embedded in `host`; NULL if nothing runs on a device.
} Translation;

// Leaves `kernel` as it is if nothing runs on a device, or if the program is too large for one (see
// find_excess). Returns false once errors have been reported.
bool translate(Program *program, Diagnostics *diagnostics, const TranslationRequest *request,
               const char **kernel);
