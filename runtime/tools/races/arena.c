#include "tools/races/arena.h"

#include "tools/races/real.h"

#include <stdint.h>

enum { PAGE = 4096, MAPPING_SIZE = 16 << 20 };

// Has the first page of its mapping to itself.
struct Mapping {
    struct Mapping *next;
    size_t size;
};

static char *map(Arena *arena, size_t size)
{
    static const char complaint[] = "clunk: error: the race detector is out of memory\n";
    struct Mapping *mapping = real_mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        (void)!write(STDERR_FILENO, complaint, sizeof complaint - 1);
        real__exit(1);
        __builtin_unreachable();
    }
    *mapping = (struct Mapping){arena->mappings, PAGE + size};
    arena->mappings = mapping;
    return (char *)mapping + PAGE;
}

void *clunk_arena_take(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > MAPPING_SIZE / 4)
        return map(arena, size);
    int kind = size % PAGE == 0;
    if ((size_t)(arena->end[kind] - arena->next[kind]) < size) {
        arena->next[kind] = map(arena, MAPPING_SIZE);
        arena->end[kind] = arena->next[kind] + MAPPING_SIZE;
    }
    arena->next[kind] += size;
    return arena->next[kind] - size;
}

void clunk_arena_discard(void *block, size_t size)
{
    if (size && size % (size_t)getpagesize() == 0)
        madvise(block, size, MADV_DONTNEED);
}

void clunk_arena_destroy(Arena *arena)
{
    for (struct Mapping *mapping = arena->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        munmap(mapping, mapping->size);
    }
}

void *clunk_arena_grow(Arena *arena, void *items, size_t *capacity, size_t item_size)
{
    size_t size = *capacity * item_size;
    *capacity = *capacity ? 2 * *capacity : 64;
    void *larger = clunk_arena_take(arena, *capacity * item_size);
    if (size)
        real_memcpy(larger, items, size);
    clunk_arena_discard(items, size);
    return larger;
}
