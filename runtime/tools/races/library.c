// What the C library's functions read and write on the program's behalf.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

// The size is worked out only if it is needed.
#define READS(start, size) \
    (clunk_thread.checking ? check_range(start, size, false, CALLER) : (void)0)
#define WRITES(start, size) \
    (clunk_thread.checking ? check_range(start, size, true, CALLER) : (void)0)

REAL(strlen);
REAL(strnlen);
REAL(vsprintf);
REAL(vsnprintf);

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t string_size(const char *text)
{
    return real_strlen(text) + 1;
}

static size_t bounded_size(const char *text, size_t limit)
{
    return smaller(real_strnlen(text, limit) + 1, limit);
}

// ==== Bytes ====

#define WRAP_COPY(name, Item) \
    WRAPPER(void *, name, void *target, const void *source, size_t count) \
    { \
        READS(source, count * sizeof(Item)); \
        WRITES(target, count * sizeof(Item)); \
        return real_##name(target, source, count); \
    }

#define WRAP_COMPARISON(name) \
    WRAPPER(int, name, const void *left, const void *right, size_t size) \
    { \
        READS(left, size); \
        READS(right, size); \
        return real_##name(left, right, size); \
    }

WRAP_COPY(memcpy, char)
WRAP_COPY(memmove, char)
WRAP_COPY(mempcpy, char)
WRAP_COPY(wmemcpy, wchar_t)
WRAP_COPY(wmemmove, wchar_t)
WRAP_COMPARISON(memcmp)
WRAP_COMPARISON(bcmp)

WRAPPER(void *, memset, void *target, int byte, size_t size)
{
    WRITES(target, size);
    return real_memset(target, byte, size);
}

WRAPPER(wchar_t *, wmemset, wchar_t *target, wchar_t character, size_t count)
{
    WRITES(target, count * sizeof character);
    return real_wmemset(target, character, count);
}

// Clang calls these in place of its own copies.
void *__tsan_memcpy(void *target, const void *source, size_t size)
    __attribute__((alias("__wrap_memmove")));
void *__tsan_memmove(void *target, const void *source, size_t size)
    __attribute__((alias("__wrap_memmove")));
void *__tsan_memset(void *target, int byte, size_t size) __attribute__((alias("__wrap_memset")));

WRAPPER(void, bcopy, const void *source, void *target, size_t size)
{
    READS(source, size);
    WRITES(target, size);
    real_bcopy(source, target, size);
}

#define WRAP_CLEARING(name) \
    WRAPPER(void, name, void *target, size_t size) \
    { \
        WRITES(target, size); \
        real_##name(target, size); \
    }

WRAP_CLEARING(bzero)
WRAP_CLEARING(explicit_bzero)

WRAPPER(void *, memccpy, void *target, const void *source, int byte, size_t size)
{
    char *end = real_memccpy(target, source, byte, size);
    size_t copied = end ? (size_t)(end - (char *)target) : size;
    READS(source, copied);
    WRITES(target, copied);
    return end;
}

WRAPPER(void *, memrchr, const void *start, int byte, size_t size)
{
    char *found = real_memrchr(start, byte, size);
    size_t skipped = found ? (size_t)(found - (const char *)start) : 0;
    READS((const char *)start + skipped, size - skipped);
    return found;
}

WRAPPER(void *, memchr, const void *start, int byte, size_t size)
{
    char *found = real_memchr(start, byte, size);
    READS(start, found ? (size_t)(found - (const char *)start) + 1 : size);
    return found;
}

WRAPPER(void, qsort, void *items, size_t count, size_t size,
        int (*compare)(const void *, const void *))
{
    WRITES(items, count > 1 ? count * size : 0);
    real_qsort(items, count, size, compare);
}

WRAPPER(void, qsort_r, void *items, size_t count, size_t size,
        int (*compare)(const void *, const void *, void *), void *data)
{
    WRITES(items, count > 1 ? count * size : 0);
    real_qsort_r(items, count, size, compare, data);
}

// ==== Random numbers ====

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

// ==== Strings ====

WRAPPER(size_t, strlen, const char *text)
{
    size_t length = real_strlen(text);
    READS(text, length + 1);
    return length;
}

WRAPPER(size_t, strnlen, const char *text, size_t limit)
{
    READS(text, bounded_size(text, limit));
    return real_strnlen(text, limit);
}

static size_t compared_size(const char *left, const char *right, size_t limit)
{
    size_t size = 0;
    while (size < limit && left[size] && left[size] == right[size])
        size++;
    return smaller(size + 1, limit);
}

WRAPPER(int, strcmp, const char *left, const char *right)
{
    READS(left, compared_size(left, right, SIZE_MAX));
    READS(right, compared_size(left, right, SIZE_MAX));
    return real_strcmp(left, right);
}

WRAPPER(int, strncmp, const char *left, const char *right, size_t limit)
{
    READS(left, compared_size(left, right, limit));
    READS(right, compared_size(left, right, limit));
    return real_strncmp(left, right, limit);
}

WRAPPER(char *, strchr, const char *text, int character)
{
    char *found = real_strchr(text, character);
    READS(text, found ? (size_t)(found - text) + 1 : string_size(text));
    return found;
}

WRAPPER(char *, strrchr, const char *text, int character)
{
    READS(text, string_size(text));
    return real_strrchr(text, character);
}

WRAPPER(char *, strstr, const char *text, const char *part)
{
    char *found = real_strstr(text, part);
    READS(text, found ? (size_t)(found - text) + real_strlen(part) : string_size(text));
    READS(part, string_size(part));
    return found;
}

WRAPPER(char *, strpbrk, const char *text, const char *set)
{
    char *found = real_strpbrk(text, set);
    READS(text, found ? (size_t)(found - text) + 1 : string_size(text));
    READS(set, string_size(set));
    return found;
}

#define WRAP_SPAN(name) \
    WRAPPER(size_t, name, const char *text, const char *set) \
    { \
        size_t length = real_##name(text, set); \
        READS(text, length + 1); \
        READS(set, string_size(set)); \
        return length; \
    }

WRAP_SPAN(strspn)
WRAP_SPAN(strcspn)

#define WRAP_STRING_COPY(name) \
    WRAPPER(char *, name, char *target, const char *source) \
    { \
        READS(source, string_size(source)); \
        WRITES(target, string_size(source)); \
        return real_##name(target, source); \
    }

WRAP_STRING_COPY(strcpy)
WRAP_STRING_COPY(stpcpy)

WRAPPER(char *, strncpy, char *target, const char *source, size_t limit)
{
    READS(source, bounded_size(source, limit));
    WRITES(target, limit);
    return real_strncpy(target, source, limit);
}

WRAPPER(char *, strcat, char *target, const char *source)
{
    READS(source, string_size(source));
    READS(target, real_strlen(target));
    WRITES(target + real_strlen(target), string_size(source));
    return real_strcat(target, source);
}

WRAPPER(char *, strncat, char *target, const char *source, size_t limit)
{
    READS(source, bounded_size(source, limit));
    READS(target, real_strlen(target));
    WRITES(target + real_strlen(target), real_strnlen(source, limit) + 1);
    return real_strncat(target, source, limit);
}

// Reports are to name the program's line, and not the library's.
static char *attribute_copy(char *copy, uintptr_t code)
{
    if (clunk_block_at((uintptr_t)copy).start)
        clunk_note_block(copy, string_size(copy), code);
    return copy;
}

WRAPPER(char *, strdup, const char *text)
{
    READS(text, string_size(text));
    return attribute_copy(real_strdup(text), CALLER);
}

WRAPPER(char *, strndup, const char *text, size_t limit)
{
    READS(text, bounded_size(text, limit));
    return attribute_copy(real_strndup(text, limit), CALLER);
}

// ==== Input and output ====

// Returns the length, which a function has printed as far as the limit allows.
static int check_printed(char *target, size_t limit, int length, uintptr_t code)
{
    if (length >= 0)
        check_range(target, smaller((size_t)length + 1, limit), true, code);
    return length;
}

WRAPPER(int, vsprintf, char *target, const char *format, va_list arguments)
{
    return check_printed(target, SIZE_MAX, real_vsprintf(target, format, arguments), CALLER);
}

WRAPPER(int, vsnprintf, char *target, size_t limit, const char *format, va_list arguments)
{
    return check_printed(target, limit, real_vsnprintf(target, limit, format, arguments), CALLER);
}

WRAPPER(int, sprintf, char *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = real_vsprintf(target, format, arguments);
    va_end(arguments);
    return check_printed(target, SIZE_MAX, length, CALLER);
}

WRAPPER(int, snprintf, char *target, size_t limit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = real_vsnprintf(target, limit, format, arguments);
    va_end(arguments);
    return check_printed(target, limit, length, CALLER);
}

WRAPPER(size_t, fread, void *items, size_t size, size_t count, FILE *stream)
{
    count = real_fread(items, size, count, stream);
    WRITES(items, size * count);
    return count;
}

WRAPPER(char *, fgets, char *target, int limit, FILE *stream)
{
    char *line = real_fgets(target, limit, stream);
    WRITES(target, line ? string_size(line) : 0);
    return line;
}

WRAPPER(ssize_t, read, int file, void *target, size_t limit)
{
    ssize_t size = real_read(file, target, limit);
    WRITES(target, size > 0 ? (size_t)size : 0);
    return size;
}

WRAPPER(size_t, fwrite, const void *items, size_t size, size_t count, FILE *stream)
{
    READS(items, size * count);
    return real_fwrite(items, size, count, stream);
}

WRAPPER(int, puts, const char *text)
{
    READS(text, string_size(text));
    return real_puts(text);
}

WRAPPER(int, fputs, const char *text, FILE *stream)
{
    READS(text, string_size(text));
    return real_fputs(text, stream);
}
