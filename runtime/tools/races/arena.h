// The detector's own memory. It comes from the kernel, since the detector runs inside malloc.
#pragma once

#include <stddef.h>

typedef struct {
    struct Mapping *mappings;
    char *next[2], *end[2]; // For small blocks, and for whole pages.
} Arena;

// Zeroed, and aligned to a page if the size is a multiple of one. Never fails.
void *clunk_arena_take(Arena *arena, size_t size);
// The kernel gets the block's pages back. Its addresses are not used again.
void clunk_arena_discard(void *block, size_t size);
void clunk_arena_destroy(Arena *arena);

void *clunk_arena_grow(Arena *arena, void *items, size_t *capacity, size_t item_size);

#define ARRAY(Type) \
    struct { \
        Type *items; \
        size_t count, capacity; \
    }

// The address of a new last item.
#define ARRAY_ADD(arena, array) \
    ((array).count == (array).capacity \
         ? (array).items = \
               clunk_arena_grow(arena, (array).items, &(array).capacity, sizeof *(array).items) \
         : NULL, \
     &(array).items[(array).count++])

#define ARRAY_LAST(array) ((array).items[(array).count - 1])
