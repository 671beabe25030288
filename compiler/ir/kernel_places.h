// Becomes the module's table of ClunkPlace; see <clunk/runtime.h>.
#pragma once

#include "support/list.h"
#include "support/map.h"

typedef struct {
    unsigned file, line; // The first is an index of `paths`.
} KernelPlace;

typedef struct {
    TextList paths;
    LIST(KernelPlace) places;
    Map numbers; // By a place, a size_t that counts them from 1.
} KernelPlaces;
