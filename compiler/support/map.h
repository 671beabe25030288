// A hash table from byte strings to pointers, in an arena. A zeroed map is empty.
#pragma once

#include "support/arena.h"

typedef struct {
    struct MapEntry *entries;
} Map;

// NULL if the key is absent.
void *map_find(const Map *map, const void *key, size_t key_size);
void *map_find_text(const Map *map, const char *key);

// Copies the key, and replaces an earlier value.
void map_set(Arena *arena, Map *map, const void *key, size_t key_size, void *value);
void map_set_text(Arena *arena, Map *map, const char *key, void *value);
