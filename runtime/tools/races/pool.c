#include "tools/races/pool.h"

#include "tools/races/real.h"

#include <stdint.h>

enum { PAGE = 4096, MAPPING_SIZE = 16 << 20 };

// Has the first page of its mapping to itself.
struct Mapping {
    struct Mapping *next;
    size_t size;
};

static char *map(Pool *pool, size_t size)
{
    static const char complaint[] = "clunk: error: the race detector is out of memory\n";
    struct Mapping *mapping = real_mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        (void)!write(STDERR_FILENO, complaint, sizeof complaint - 1);
        real__exit(1);
        __builtin_unreachable();
    }
    *mapping = (struct Mapping){pool->mappings, PAGE + size};
    pool->mappings = mapping;
    return (char *)mapping + PAGE;
}

void *clunk_pool_take(Pool *pool, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > MAPPING_SIZE / 4)
        return map(pool, size);
    int kind = size % PAGE == 0;
    if ((size_t)(pool->end[kind] - pool->next[kind]) < size) {
        pool->next[kind] = map(pool, MAPPING_SIZE);
        pool->end[kind] = pool->next[kind] + MAPPING_SIZE;
    }
    pool->next[kind] += size;
    return pool->next[kind] - size;
}

void clunk_pool_discard(void *block, size_t size)
{
    if (size && size % (size_t)getpagesize() == 0)
        madvise(block, size, MADV_DONTNEED);
}

void clunk_pool_destroy(Pool *pool)
{
    for (struct Mapping *mapping = pool->mappings, *next; mapping; mapping = next) {
        next = mapping->next;
        munmap(mapping, mapping->size);
    }
}

void *clunk_pool_grow(Pool *pool, void *items, size_t *capacity, size_t item_size)
{
    size_t size = *capacity * item_size;
    *capacity = *capacity ? 2 * *capacity : 64;
    void *larger = clunk_pool_take(pool, *capacity * item_size);
    if (size)
        real_memcpy(larger, items, size);
    clunk_pool_discard(items, size);
    return larger;
}
