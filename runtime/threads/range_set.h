// A set of addresses that only grows. NULL is the empty set.
#pragma once

#include "support/range.h"

typedef struct ClunkRangeSet ClunkRangeSet;

bool clunk_range_set_covers(const ClunkRangeSet *set, ClunkRange range);

// These use up the sets that they are given. They may be called from within malloc.
ClunkRangeSet *clunk_range_set_add(ClunkRangeSet *set, ClunkRange range);
ClunkRangeSet *clunk_range_set_unite(ClunkRangeSet *set, ClunkRangeSet *other);
void clunk_range_set_free(ClunkRangeSet *set);
