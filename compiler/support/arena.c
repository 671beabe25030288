#include "support/arena.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

// Under AddressSanitizer, a forbidden gap follows each object, as it does a block of malloc's.
#ifdef __has_feature
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED __SANITIZE_ADDRESS__
#endif
#if IS_SANITIZED
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) (void)0
enum { GAP = 0 };
#endif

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

// glibc's macros for obstacks align a pointer by adding to null.
#define ALIGNS_FROM_NULL __attribute__((no_sanitize("pointer-overflow")))

ALIGNS_FROM_NULL void *arena_allocate(Arena *arena, size_t size)
{
    char *object = obstack_alloc(&arena->chunks, size + GAP);
    ASAN_POISON_MEMORY_REGION(object + size, GAP);
    return memset(object, 0, size);
}

char *arena_copy_text(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

ALIGNS_FROM_NULL char *arena_format_list(Arena *arena, const char *format, va_list arguments)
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
