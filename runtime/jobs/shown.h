// The output that a job has shown before its end. If it starts again it makes the same requests,
// in another order, and these must not be shown twice.
#pragma once

#include "kernel/protocol.h"
#include "support/error.h"

// A zeroed one is empty.
typedef struct {
    void *tree;
} ClunkShown;

// Counts a request of the run with this key, and tells whether earlier runs have shown it as often.
// `payload` has the bytes that it points at. Returns false when out of memory.
bool clunk_shown_count(ClunkShown *shown, uint64_t run, const ClunkRequest *request,
                       const void *payload, bool *is_repeat);
void clunk_shown_release(ClunkShown *shown);
