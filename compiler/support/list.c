#include "support/list.h"

#include <stdlib.h>
#include <string.h>

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

bool is_among(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = strstr(list, name); at && length; at = strstr(at + length, name))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool contains_text(const TextList *list, const char *text)
{
    FOR_EACH (other, *list)
        if (strcmp(other, text) == 0)
            return true;
    return false;
}

static int compare_indices(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

void sort_indices(IndexList *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(size_t), compare_indices);
}
