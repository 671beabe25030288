#include "residency/objects.h"

#include "heap/blocks.h"
#include "support/array.h"

#include <stdlib.h>

void clunk_objects_release(ClunkHostObjects *objects)
{
    free(objects->items);
    free(objects->slots);
    *objects = (ClunkHostObjects){0};
}

// The range's slot, or the free one where it belongs.
static ClunkRange *find_slot(const ClunkHostObjects *objects, ClunkRange range)
{
    // Neighbours get neighbouring slots, since they are often found one after another.
    size_t index = (range.start / 512 * UINT64_C(0x9E3779B97F4A7C15) >> 32) + range.start / 32 % 16;
    for (;; index++) {
        ClunkRange *slot = &objects->slots[index & (objects->slot_count - 1)];
        if (slot->end == 0 || (slot->start == range.start && slot->end == range.end))
            return slot;
    }
}

bool clunk_objects_have(const ClunkHostObjects *objects, ClunkRange range)
{
    return objects->count > 0 && find_slot(objects, range)->end != 0;
}

static bool grow_table(ClunkHostObjects *objects)
{
    size_t slot_count = objects->slot_count ? 4 * objects->slot_count : 32;
    ClunkRange *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(objects->slots);
    objects->slots = slots;
    objects->slot_count = slot_count;
    for (size_t i = 0; i < objects->count; i++)
        *find_slot(objects, objects->items[i].range) = objects->items[i].range;
    return true;
}

bool clunk_objects_add(ClunkHostObjects *objects, ClunkHostObject object)
{
    if (2 * objects->count >= objects->slot_count && !grow_table(objects))
        return false;
    if (!CLUNK_MAKE_ROOM(objects))
        return false;
    *find_slot(objects, object.range) = object.range;
    objects->items[objects->count++] = object;
    return true;
}

bool clunk_object_is_stable(const ClunkHostObject *object)
{
    if (!clunk_object_is_block(object))
        return object->kind != CLUNK_OBJECT_MAPPING;
    // It may have been freed since the read in which it was found.
    ClunkRange block;
    return clunk_blocks_find(object->range.start, &block) != CLUNK_OWNER_NONE &&
           object->range.end <= block.end;
}
