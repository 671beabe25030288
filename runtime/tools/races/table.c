#include "tools/races/table.h"

static size_t home_of(const Table *table, uintptr_t key, uintptr_t subkey)
{
    return hash_word(key + hash_word(subkey)) >> 32 & (table->capacity - 1);
}

// The key's slot, or the empty one where it would go.
static Slot *probe(const Table *table, uintptr_t key, uintptr_t subkey)
{
    for (size_t i = home_of(table, key, subkey);; i = (i + 1) & (table->capacity - 1)) {
        Slot *slot = &table->slots[i];
        if (!slot->key || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

Slot *clunk_table_find(const Table *table, uintptr_t key, uintptr_t subkey)
{
    Slot *slot = table->count ? probe(table, key, subkey) : NULL;
    return slot && slot->key ? slot : NULL;
}

static void grow(Arena *arena, Table *table)
{
    Table old = *table, larger = {.count = old.count};
    larger.capacity = old.capacity ? 2 * old.capacity : 64;
    larger.slots = clunk_arena_take(arena, larger.capacity * sizeof(Slot));
    FOR_EACH_SLOT(slot, old)
    *probe(&larger, slot->key, slot->subkey) = *slot;
    *table = larger;
    clunk_arena_discard(old.slots, old.capacity * sizeof(Slot));
}

Slot *clunk_table_add(Arena *arena, Table *table, uintptr_t key, uintptr_t subkey)
{
    if (4 * table->count >= 3 * table->capacity)
        grow(arena, table);
    Slot *slot = probe(table, key, subkey);
    if (!slot->key) {
        *slot = (Slot){.key = key, .subkey = subkey};
        table->count++;
    }
    return slot;
}

// Later slots of the run move back, unless that would put them before their home.
void clunk_table_remove(Table *table, Slot *slot)
{
    size_t mask = table->capacity - 1, gap = (size_t)(slot - table->slots);
    for (size_t i = (gap + 1) & mask; table->slots[i].key; i = (i + 1) & mask) {
        size_t home = home_of(table, table->slots[i].key, table->slots[i].subkey);
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            table->slots[gap] = table->slots[i];
            gap = i;
        }
    }
    table->slots[gap].key = 0;
    table->count--;
}
