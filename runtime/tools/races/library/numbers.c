// Functions that return a number, and read or write through a pointer besides.
#include "tools/races/library/checks.h"

#include <sys/time.h>
#include <time.h>

#define WRAP_GENERATOR(Result, name, size) \
    WRAPPER(Result, name, void *seed) \
    { \
        WRITES(seed, size); \
        return real_##name(seed); \
    }

WRAP_GENERATOR(int, rand_r, sizeof(unsigned))
WRAP_GENERATOR(double, erand48, sizeof(short[3]))
WRAP_GENERATOR(long, jrand48, sizeof(short[3]))
WRAP_GENERATOR(long, nrand48, sizeof(short[3]))

#define WRAP_SPLIT(name, Number, Part) \
    WRAPPER(Number, name, Number number, Part *part) \
    { \
        WRITES(part, sizeof(Part)); \
        return real_##name(number, part); \
    }

WRAP_SPLIT(frexp, double, int)
WRAP_SPLIT(frexpf, float, int)
WRAP_SPLIT(frexpl, long double, int)
WRAP_SPLIT(modf, double, double)
WRAP_SPLIT(modff, float, float)
WRAP_SPLIT(modfl, long double, long double)

// ==== Text to numbers ====

static void check_parsed(const char *text, char *end, char **end_result, uintptr_t code)
{
    check_range(text, (size_t)(end - text) + 1, false, code);
    if (end_result) {
        check_range(end_result, sizeof end, true, code);
        *end_result = end;
    }
}

#define WRAP_INTEGER_PARSER(name, Number) \
    WRAPPER(Number, name, const char *text, char **end_result, int base) \
    { \
        char *end = (char *)text; \
        Number number = real_##name(text, &end, base); \
        check_parsed(text, end, end_result, CALLER); \
        return number; \
    }

#define WRAP_FLOAT_PARSER(name, Number) \
    WRAPPER(Number, name, const char *text, char **end_result) \
    { \
        char *end = (char *)text; \
        Number number = real_##name(text, &end); \
        check_parsed(text, end, end_result, CALLER); \
        return number; \
    }

WRAP_INTEGER_PARSER(strtol, long)
WRAP_INTEGER_PARSER(strtoll, long long)
WRAP_INTEGER_PARSER(strtoul, unsigned long)
WRAP_INTEGER_PARSER(strtoull, unsigned long long)
WRAP_FLOAT_PARSER(strtof, float)
WRAP_FLOAT_PARSER(strtod, double)
WRAP_FLOAT_PARSER(strtold, long double)

// The names of C23's forms, which only newer libraries have.
WRAP_INTEGER_PARSER(__isoc23_strtol, long)
WRAP_INTEGER_PARSER(__isoc23_strtoll, long long)
WRAP_INTEGER_PARSER(__isoc23_strtoul, unsigned long)
WRAP_INTEGER_PARSER(__isoc23_strtoull, unsigned long long)

#define WRAP_SHORTHAND(name, Number, parse) \
    WRAPPER(Number, name, const char *text) \
    { \
        char *end = (char *)text; \
        Number number = (Number)(parse); \
        check_parsed(text, end, NULL, CALLER); \
        return number; \
    }

WRAP_SHORTHAND(atoi, int, real_strtol(text, &end, 10))
WRAP_SHORTHAND(atol, long, real_strtol(text, &end, 10))
WRAP_SHORTHAND(atoll, long long, real_strtoll(text, &end, 10))
WRAP_SHORTHAND(atof, double, real_strtod(text, &end))

// ==== Clocks ====

WRAPPER(int, clock_gettime, clockid_t clock, struct timespec *now)
{
    WRITES(now, sizeof *now);
    return real_clock_gettime(clock, now);
}

WRAPPER(int, gettimeofday, struct timeval *now, void *zone)
{
    WRITES(now, now ? sizeof *now : 0);
    return real_gettimeofday(now, zone);
}
