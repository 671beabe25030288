#include "residency/writes.h"

void clunk_writes_add(ClunkWrites *writes, uintptr_t pointer)
{
    for (size_t i = 0; i < writes->count; i++)
        if (writes->pointers[i] == pointer)
            return;
    if (writes->count < CLUNK_MAX_WRITES)
        writes->pointers[writes->count++] = pointer;
    else
        writes->are_anywhere = true;
}

void clunk_writes_merge(ClunkWrites *writes, const ClunkWrites *more)
{
    writes->are_anywhere |= more->are_anywhere;
    for (size_t i = 0; i < more->count; i++)
        clunk_writes_add(writes, more->pointers[i]);
}

bool clunk_writes_may_reach(const ClunkWrites *writes, ClunkRange object)
{
    ClunkRange around = {object.start - CLUNK_POINTER_SLACK, object.end + CLUNK_POINTER_SLACK};
    for (size_t i = 0; i < writes->count; i++)
        if (clunk_range_has(around, writes->pointers[i]))
            return true;
    return writes->are_anywhere;
}
