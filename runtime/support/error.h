// Failures travel to the caller as text; only the outermost layer decides what they mean.
#pragma once

#include <stdbool.h>

typedef struct {
    char message[4096];
    int status; // Of the OpenCL call, if that is what has failed.
} ClunkError;

// Sets the message and returns false, for `return clunk_fail(error, ...)`.
bool clunk_fail(ClunkError *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Both print `clunk: warning: ...` or `clunk: error: ...` on stderr; the second exits with 1.
void clunk_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void clunk_die(const char *format, ...) __attribute__((format(printf, 1, 2)));

// For the runtime's own protocols, in every build: a broken one could give a wrong result. It takes
// no lock, so it may be used in a signal handler. Keep it off the paths of each fork and sync.
#define CLUNK_ASSERT(condition) \
    (__builtin_expect(!(condition), 0) ? clunk_fail_assertion(__func__, #condition) : (void)0)
_Noreturn void clunk_fail_assertion(const char *function, const char *condition)
    __attribute__((cold));
