#pragma once

#include "ir/ir.h"

static inline bool range_holds(TokenRange range, size_t token)
{
    return range.first <= token && token <= range.last;
}

// It holds nothing if they are apart.
static inline TokenRange range_overlap(TokenRange a, TokenRange b)
{
    return (TokenRange){a.first > b.first ? a.first : b.first, a.last < b.last ? a.last : b.last};
}
