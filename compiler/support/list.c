#include "support/list.h"

#include <string.h>

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

bool contains_text(const TextList *list, const char *text)
{
    FOR_EACH (other, *list)
        if (strcmp(other, text) == 0)
            return true;
    return false;
}
