// Input and output without a format.
#include "tools/races/library/checks.h"

#include <stdio.h>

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

WRAPPER(ssize_t, write, int file, const void *source, size_t size)
{
    READS(source, size);
    return real_write(file, source, size);
}

#define WRAP_POSITIONED(read, write) \
    WRAPPER(ssize_t, read, int file, void *target, size_t limit, off_t offset) \
    { \
        ssize_t size = real_##read(file, target, limit, offset); \
        WRITES(target, size > 0 ? (size_t)size : 0); \
        return size; \
    } \
    WRAPPER(ssize_t, write, int file, const void *source, size_t size, off_t offset) \
    { \
        READS(source, size); \
        return real_##write(file, source, size, offset); \
    }

WRAP_POSITIONED(pread, pwrite)
WRAP_POSITIONED(pread64, pwrite64)
