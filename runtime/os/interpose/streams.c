#include "os/interpose/streams.h"

#include "os/context.h"
#include "support/symbols.h"

#include <printf.h>
#include <stdio.h>

bool clunk_program_has_memory_streams(void)
{
    return clunk_os.has_memory_streams;
}

bool clunk_program_has_conversions(void)
{
    return clunk_os.has_conversions;
}

bool clunk_program_has_generator(void)
{
    return clunk_os.has_generator;
}

// Weak, so that a sanitizer may have its own. Protected, so that they serve other shared objects if
// they come before the C library, and their own in any case.
#define STAND_IN(flag, type, name, parameters, ...) \
    static type own_##name parameters \
    { \
        __typeof__(own_##name) *library; \
        clunk_find_next((void *)&library, #name); \
        if (!clunk_thread_is_in_runtime()) \
            clunk_os.flag = true; \
        return library(__VA_ARGS__); \
    } \
    type clunk_##name parameters __asm__(#name) \
        __attribute__((weak, visibility("protected"), alias("own_" #name)))

// clang-format off
STAND_IN(has_memory_streams, FILE *, fmemopen, (void *bytes, size_t size, const char *mode),
         bytes, size, mode);
STAND_IN(has_memory_streams, FILE *, open_memstream, (char **bytes, size_t *size), bytes, size);
STAND_IN(has_memory_streams, FILE *, fopencookie,
         (void *cookie, const char *mode, cookie_io_functions_t functions),
         cookie, mode, functions);
STAND_IN(has_conversions, int, register_printf_specifier,
         (int letter, printf_function *print, printf_arginfo_size_function *describe),
         letter, print, describe);
STAND_IN(has_conversions, int, register_printf_function,
         (int letter, printf_function *print, printf_arginfo_function *describe),
         letter, print, describe);
STAND_IN(has_generator, char *, initstate, (unsigned seed, char *state, size_t size),
         seed, state, size);
STAND_IN(has_generator, char *, setstate, (char *state), state);
// clang-format on
