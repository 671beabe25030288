#include "support/arena.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

struct Arena {
    struct obstack chunks;
};

Arena *arena_create(void)
{
    enum { CHUNK_SIZE = 1 << 18 };
    Arena *arena = malloc(sizeof *arena);
    if (!arena) {
        obstack_alloc_failed_handler();
        abort();
    }
    obstack_begin(&arena->chunks, CHUNK_SIZE);
    return arena;
}

void arena_destroy(Arena *arena)
{
    obstack_free(&arena->chunks, NULL);
    free(arena);
}

void *arena_allocate(Arena *arena, size_t size)
{
    return memset(obstack_alloc(&arena->chunks, size), 0, size);
}

char *arena_copy_text(Arena *arena, const char *text, size_t length)
{
    return obstack_copy0(&arena->chunks, text, length);
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments)
{
    obstack_vprintf(&arena->chunks, format, arguments);
    obstack_1grow(&arena->chunks, '\0');
    return obstack_finish(&arena->chunks);
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}
