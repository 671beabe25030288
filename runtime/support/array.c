#include "support/array.h"

#include <stdlib.h>
#include <string.h>

bool clunk_array_reserve(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = needed < 8 ? 16 : 2 * needed;
    void *items;
    memcpy((void *)&items, array, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(array, (void *)&items, sizeof items);
    *capacity = grown;
    return true;
}
