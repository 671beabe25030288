// The functions of <string.h> that stop at a null character.
#include "tools/races/library/checks.h"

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
