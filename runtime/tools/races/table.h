// A hash table from two words to two words, with open addressing.
#pragma once

#include "tools/races/arena.h"

#include <stdint.h>

typedef struct {
    uintptr_t key, subkey; // The key of an empty slot is 0.
    uintptr_t value, detail;
} Slot;

typedef struct {
    Slot *slots;
    size_t count, capacity;
} Table;

// A slot stays where it is until another is added or removed.
Slot *clunk_table_find(const Table *table, uintptr_t key, uintptr_t subkey);
// Finds it, or adds it with zeros.
Slot *clunk_table_add(Arena *arena, Table *table, uintptr_t key, uintptr_t subkey);
void clunk_table_remove(Table *table, Slot *slot);

#define FOR_EACH_SLOT(slot, table) \
    for (Slot *slot = (table).slots; slot != (table).slots + (table).capacity; slot++) \
        if (slot->key)

static inline uint64_t hash_word(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15;
}
