// The set of objects that an image is made of.
#pragma once

#include "support/range.h"

// From this size on, a transfer of its own is cheaper than a share in the snapshot.
enum { CLUNK_LARGE_OBJECT = 256 << 10 };

typedef enum {
    CLUNK_OBJECT_BLOCK,      // From malloc. Another thread may free it.
    CLUNK_OBJECT_TASK_BLOCK, // Likewise, but adopted.
    CLUNK_OBJECT_VARIABLE,   // Registered and writable.
    CLUNK_OBJECT_CONSTANT,   // In a read-only segment.
    CLUNK_OBJECT_MIXED,      // Stays readable, but may hold anybody's data: a stack or a segment.
    CLUNK_OBJECT_MAPPING,    // May hold anybody's data, and any page may be unreadable.
} ClunkObjectKind;

typedef struct {
    ClunkRange range;
    ClunkObjectKind kind;
    bool is_scanned;
    bool is_exchanged; // See residency/resident.h.
} ClunkHostObject;

static inline bool clunk_object_is_block(const ClunkHostObject *object)
{
    return object->kind == CLUNK_OBJECT_BLOCK || object->kind == CLUNK_OBJECT_TASK_BLOCK;
}

// A zeroed set is empty. Objects may overlap, and the owner may reorder them.
typedef struct {
    ClunkHostObject *items;
    size_t count, capacity;
    ClunkRange *slots; // A hash table of the items' ranges.
    size_t slot_count;
} ClunkHostObjects;

void clunk_objects_release(ClunkHostObjects *objects);

bool clunk_objects_have(const ClunkHostObjects *objects, ClunkRange range);
// The object must be new and not empty. Returns false when out of memory.
bool clunk_objects_add(ClunkHostObjects *objects, ClunkHostObject object);

// Whether plain loads can read the object until the caller's read of the heap's blocks ends.
bool clunk_object_is_stable(const ClunkHostObject *object);
