#include "support/map.h"

#define uthash_malloc(size) arena_allocate(arena, size)
#define uthash_free(pointer, size) (void)0
#include <uthash.h>

typedef struct MapEntry {
    void *value;
    UT_hash_handle hh;
} MapEntry;

static MapEntry *find_entry(const Map *map, const void *key, size_t key_size)
{
    MapEntry *entry = NULL;
    HASH_FIND(hh, map->entries, key, key_size, entry);
    return entry;
}

void *map_find(const Map *map, const void *key, size_t key_size)
{
    MapEntry *entry = find_entry(map, key, key_size);
    return entry ? entry->value : NULL;
}

void *map_find_text(const Map *map, const char *key)
{
    return map_find(map, key, strlen(key));
}

void map_set(Arena *arena, Map *map, const void *key, size_t key_size, void *value)
{
    MapEntry *entry = find_entry(map, key, key_size);
    if (!entry) {
        const char *copy = arena_copy_text(arena, key, key_size);
        entry = NEW(arena, MapEntry);
        HASH_ADD_KEYPTR(hh, map->entries, copy, key_size, entry);
    }
    entry->value = value;
}

void map_set_text(Arena *arena, Map *map, const char *key, void *value)
{
    map_set(arena, map, key, strlen(key), value);
}
