// Functions that copy, search and sort bytes.
#include "tools/races/library/checks.h"

#include <wchar.h>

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
