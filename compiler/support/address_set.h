// Sets of addresses in an arena. A zeroed set is empty.
#pragma once

#include "support/map.h"

#include <stdbool.h>

typedef struct {
    Map members;
} AddressSet;

static inline void address_set_add(Arena *arena, AddressSet *set, const void *member)
{
    map_set(arena, &set->members, (const void *)&member, sizeof member, set);
}

static inline bool address_set_has(const AddressSet *set, const void *member)
{
    return map_find(&set->members, (const void *)&member, sizeof member) != NULL;
}
