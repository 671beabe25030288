// Growth for arrays that are kept as a pointer, a count and a capacity.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `array` is the address of the pointer. Returns false, changing nothing, when out of memory.
bool clunk_array_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);

// Makes room for one more item in a structure with the members `items`, `count` and `capacity`.
#define CLUNK_MAKE_ROOM(list) \
    clunk_array_reserve(&(list)->items, &(list)->capacity, (list)->count + 1, sizeof *(list)->items)
