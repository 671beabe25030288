#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool clunk_fail(ClunkError *error, const char *format, ...)
{
    // A caller that adds context passes the old message as an argument.
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, strlen(message) + 1);
    return false;
}

__attribute__((format(printf, 2, 0))) static void report(const char *severity, const char *format,
                                                         va_list arguments)
{
    flockfile(stderr);
    fprintf(stderr, "clunk: %s: ", severity);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void clunk_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("warning", format, arguments);
    va_end(arguments);
}

_Noreturn void clunk_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report("error", format, arguments);
    va_end(arguments);
    exit(1);
}

_Noreturn void clunk_fail_assertion(const char *function, const char *condition)
{
    char line[512];
    snprintf(line, sizeof line, "clunk: internal error: %s expects %s\n", function, condition);
    ssize_t ignored __attribute__((unused)) = write(STDERR_FILENO, line, strlen(line));
    abort();
}
