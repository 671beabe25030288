// The families of printf and scanf, whose formats say what their arguments lead to.
#include "tools/races/library/checks.h"

#include <ctype.h>
#include <printf.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

// ==== Conversions ====

// Later arguments go unchecked.
enum { MOST_ARGUMENTS = 64 };

typedef struct {
    const char *next;
    size_t arguments_taken;
} Format;

typedef enum { CHAR_LENGTH, SHORT_LENGTH, NO_LENGTH, LONG_LENGTH, LONGEST_LENGTH } Length;

static bool accept(Format *format, const char *characters)
{
    for (; *characters; characters++)
        if (*format->next == *characters) {
            format->next++;
            return true;
        }
    return false;
}

static bool find_conversion(Format *format)
{
    while (*format->next)
        if (*format->next++ == '%' && !accept(format, "%"))
            return true;
    return false;
}

static size_t read_number(Format *format)
{
    size_t number = 0;
    while (isdigit((unsigned char)*format->next))
        number = 10 * number + (size_t)(*format->next++ - '0');
    return number;
}

// Returns the n of "n$", or else 0.
static size_t read_position(Format *format)
{
    Format ahead = *format;
    size_t position = read_number(&ahead);
    if (!accept(&ahead, "$"))
        return 0;
    *format = ahead;
    return position;
}

static size_t take_argument(Format *format, size_t position)
{
    return position ? position - 1 : format->arguments_taken++;
}

static Length read_length(Format *format)
{
    if (accept(format, "h"))
        return accept(format, "h") ? CHAR_LENGTH : SHORT_LENGTH;
    if (accept(format, "l"))
        return accept(format, "l") ? LONGEST_LENGTH : LONG_LENGTH;
    return accept(format, "jzZt") ? LONG_LENGTH : accept(format, "Lq") ? LONGEST_LENGTH : NO_LENGTH;
}

static size_t integer_size(Length length)
{
    return (size_t[]){sizeof(char), sizeof(short), sizeof(int), sizeof(long),
                      sizeof(long long)}[length];
}

// ==== Printing ====

typedef union {
    int integer;
    void *pointer;
    double real;
    long double long_real;
} Argument;

static size_t gather_printed(const char *format, va_list list, Argument arguments[MOST_ARGUMENTS])
{
    int types[MOST_ARGUMENTS] = {0};
    size_t count = smaller(parse_printf_format(format, MOST_ARGUMENTS, types), MOST_ARGUMENTS);
    va_list rest;
    va_copy(rest, list);
    for (size_t i = 0; i < count; i++)
        if (types[i] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE))
            arguments[i].long_real = va_arg(rest, long double);
        else if ((types[i] & ~PA_FLAG_MASK) == PA_DOUBLE)
            arguments[i].real = va_arg(rest, double);
        else // Integers are passed as pointers are.
            arguments[i].pointer = va_arg(rest, void *);
    va_end(rest);
    return count;
}

static void check_printing(const char *text, va_list list, uintptr_t code)
{
    if (!clunk_thread.checking)
        return;
    check_range(text, string_size(text), false, code);
    Argument arguments[MOST_ARGUMENTS];
    size_t count = gather_printed(text, list, arguments);
    for (Format format = {text, 0}; find_conversion(&format);) {
        size_t position = read_position(&format), limit = SIZE_MAX;
        while (accept(&format, "-+ #0'I"))
            continue;
        if (accept(&format, "*"))
            take_argument(&format, read_position(&format));
        read_number(&format);
        bool has_precision = accept(&format, ".");
        if (has_precision && accept(&format, "*")) {
            size_t index = take_argument(&format, read_position(&format));
            if (index < count && arguments[index].integer >= 0)
                limit = (size_t)arguments[index].integer;
        } else if (has_precision) {
            limit = read_number(&format);
        }
        Length length = read_length(&format);
        if (accept(&format, "m"))
            continue;
        size_t index = take_argument(&format, position);
        void *pointer = index < count ? arguments[index].pointer : NULL;
        if (pointer && *format.next == 's' && length == NO_LENGTH)
            check_range(pointer, bounded_size(pointer, limit), false, code);
        else if (pointer && *format.next == 'n')
            check_range(pointer, integer_size(length), true, code);
    }
}

// Returns the length, which a function has printed as far as the limit allows.
static int check_printed(char *target, size_t limit, int length, uintptr_t code)
{
    if (length >= 0)
        check_range(target, smaller((size_t)length + 1, limit), true, code);
    return length;
}

// Wraps a function and its form with a va_list, given the body that both have.
#define WRAP_FORMATTED(name, list_name, body, ...) \
    WRAPPER(int, list_name, __VA_ARGS__, va_list arguments) \
    { \
        int result; \
        body; \
        return result; \
    } \
    WRAPPER(int, name, __VA_ARGS__, ...) \
    { \
        va_list arguments; \
        va_start(arguments, format); \
        int result; \
        body; \
        va_end(arguments); \
        return result; \
    }

#define WRAP_PRINTING(name, call, ...) \
    WRAP_FORMATTED(name, v##name, (check_printing(format, arguments, CALLER), result = (call)), \
                   __VA_ARGS__)

WRAP_PRINTING(printf, real_vprintf(format, arguments), const char *format)
WRAP_PRINTING(fprintf, real_vfprintf(stream, format, arguments), FILE *stream, const char *format)
WRAP_PRINTING(dprintf, real_vdprintf(file, format, arguments), int file, const char *format)
WRAP_PRINTING(asprintf, (WRITES(text, sizeof *text), real_vasprintf(text, format, arguments)),
              char **text, const char *format)
WRAP_PRINTING(sprintf,
              check_printed(target, SIZE_MAX, real_vsprintf(target, format, arguments), CALLER),
              char *target, const char *format)
WRAP_PRINTING(snprintf,
              check_printed(target, limit, real_vsnprintf(target, limit, format, arguments),
                            CALLER),
              char *target, size_t limit, const char *format)

// ==== Scanning ====

static void *pointer_at(size_t index, va_list list)
{
    va_list rest;
    va_copy(rest, list);
    for (; index; index--)
        (void)va_arg(rest, void *);
    void *pointer = va_arg(rest, void *);
    va_end(rest);
    return pointer;
}

// Having read its '['. A ']' that comes first is a member.
static void skip_set(Format *format)
{
    accept(format, "^");
    accept(format, "]");
    while (*format->next && !accept(format, "]"))
        format->next++;
}

static size_t stored_size(char conversion, Length length, size_t width, const void *target)
{
    bool is_wide = length == LONG_LENGTH || conversion == 'C' || conversion == 'S';
    switch (tolower(conversion)) {
    case 'c':
        return (width ? width : 1) * (is_wide ? sizeof(wchar_t) : 1);
    case 's':
    case '[':
        return is_wide ? (wcslen(target) + 1) * sizeof(wchar_t) : string_size(target);
    case 'a':
    case 'e':
    case 'f':
    case 'g':
        return length == LONGEST_LENGTH ? sizeof(long double)
               : length == LONG_LENGTH  ? sizeof(double)
                                        : sizeof(float);
    case 'p':
        return sizeof(void *);
    default:
        return integer_size(length);
    }
}

// Checks as many conversions as were assigned, and returns that count.
static int check_scanned(const char *text, va_list list, int assigned, uintptr_t code)
{
    if (!clunk_thread.checking)
        return assigned;
    check_range(text, string_size(text), false, code);
    int left = assigned;
    for (Format format = {text, 0}; left >= 0 && find_conversion(&format);) {
        size_t position = read_position(&format);
        bool is_skipped = accept(&format, "*");
        size_t width = read_number(&format);
        bool allocates = accept(&format, "m");
        Length length = read_length(&format);
        char conversion = *format.next;
        if (accept(&format, "["))
            skip_set(&format);
        // "%n" is not counted. One that follows the last assignment is taken to have been reached.
        left -= !is_skipped && conversion != 'n';
        if (is_skipped || !conversion || left < 0)
            continue;
        void *target = pointer_at(take_argument(&format, position), list);
        size_t size = allocates ? sizeof(void *) : stored_size(conversion, length, width, target);
        check_range(target, size, true, code);
    }
    return assigned;
}

#define WRAP_SCANNING(name, list_name, call, ...) \
    WRAP_FORMATTED(name, list_name, va_list spare; va_copy(spare, arguments); \
                   result = check_scanned(format, spare, call, CALLER); \
                   va_end(spare), __VA_ARGS__)

#define WRAP_SCANNERS(prefix) \
    WRAP_SCANNING(prefix##scanf, prefix##vscanf, real_##prefix##vscanf(format, arguments), \
                  const char *format) \
    WRAP_SCANNING(prefix##fscanf, prefix##vfscanf, \
                  real_##prefix##vfscanf(stream, format, arguments), FILE *stream, \
                  const char *format) \
    WRAP_SCANNING( \
        prefix##sscanf, prefix##vsscanf, \
        (READS(text, string_size(text)), real_##prefix##vsscanf(text, format, arguments)), \
        const char *text, const char *format)

// <stdio.h> calls these by the name of the standard in force. Only newer libraries have C23's.
WRAP_SCANNERS(__isoc99_)
WRAP_SCANNERS(__isoc23_)
