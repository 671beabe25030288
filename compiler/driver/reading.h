// Runs the preprocessors until clang reads a source as the host compiler does.
#pragma once

#include "driver/commands.h"
#include "source/readings.h"

// The two are the same if the compilers have agreed from the start.
typedef struct {
    const Readings *as_host;
    const Readings *as_clang; // Left to itself.
} SourceReadings;

// `stored` is NULL if the files are on the disk. The result is zeroed once clang has said why it
// cannot preprocess the source. Sets the input's `cilk5_defaults`.
SourceReadings read_source(const Driver *driver, Input *input, const StoredSource *stored);
