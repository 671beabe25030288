// Where jobs may have written, as pointers into the objects.
#pragma once

#include "support/range.h"

enum { CLUNK_MAX_WRITES = 32 };

// A zeroed set is empty.
typedef struct {
    bool are_anywhere;
    size_t count;
    uintptr_t pointers[CLUNK_MAX_WRITES];
} ClunkWrites;

void clunk_writes_add(ClunkWrites *writes, uintptr_t pointer);
void clunk_writes_merge(ClunkWrites *writes, const ClunkWrites *more);

static inline bool clunk_writes_are_empty(const ClunkWrites *writes)
{
    return !writes->are_anywhere && writes->count == 0;
}

bool clunk_writes_may_reach(const ClunkWrites *writes, ClunkRange object);
