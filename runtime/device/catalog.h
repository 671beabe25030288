// The devices of every OpenCL platform, described but not opened, and the choice among them.
#pragma once

#include "device/device.h"

#include <stdio.h>

typedef struct {
    ClunkDevice device; // Without a context or a queue.
    cl_platform_id platform;
    char platform_name[256];
    bool is_gpu, is_integrated;
    const char *obstacle; // Why it cannot be used, or NULL.
} ClunkCandidate;

// A candidate's position is the index by which CLUNK_DEVICE names it.
typedef struct {
    ClunkCandidate *items;
    size_t count, capacity;
    unsigned needs;      // Of the process; see needs.h.
    unsigned local_rank; // Likewise; see support/ranks.h.
} ClunkCatalog;

// Skips broken platforms and devices, and fails only if that leaves nothing.
bool clunk_catalog_load(ClunkCatalog *catalog, ClunkError *error);
void clunk_catalog_release(ClunkCatalog *catalog);

// The best usable candidate that fits `wanted`, a value of CLUNK_DEVICE or NULL; NULL if none does.
// One that lacks fewer of the needs is better, whatever its size. The MPI ranks of a node take
// the best and the others of its kind in turn.
ClunkCandidate *clunk_catalog_choose(const ClunkCatalog *catalog, const char *wanted);

// One line for each candidate.
void clunk_catalog_print(const ClunkCatalog *catalog, const char *indent, FILE *out);

// The caller frees the text. Returns NULL on failure.
char *clunk_device_text(cl_device_id device, cl_device_info property, ClunkError *error);
char *clunk_platform_text(cl_platform_id platform, cl_platform_info property, ClunkError *error);
