// The inside of the spec API's objects, and what compiled programs need beyond that API.
#pragma once

#include "device/device.h"

#include <clunk/spec.h>
#include <stdatomic.h>

struct ClunkContext {
    ClunkDevice *device;
    cl_program program;
    // The task group's arrays, in the order of the kernel's arguments. Kept from run to run.
    struct {
        ClunkBuffer *items;
        size_t count, capacity;
    } arrays;
    ClunkError error;
};

typedef struct {
    bool is_buffer;
    size_t size;
    const void *input; // The value, or what is copied to the device; may be NULL.
    void *output;      // What is copied back; may be NULL.
    ClunkBuffer buffer;
} ClunkParameter;

typedef struct {
    const char *root_value;
    size_t size;
} ClunkArgument;

// Either function may be NULL. One that returns false has set `error`.
typedef struct {
    bool (*before_launch)(void *state, ClunkError *error);
    bool (*after_launch)(void *state, ClunkError *error);
    void *state;
    bool reductions_share_memory; // With the tasks, so the two must take turns.
} ClunkHooks;

struct ClunkSpec {
    ClunkContext *context;
    const char *kernel_name;
    unsigned spawn_count;
    size_t result_size;
    ClunkReduce *reduce;
    void *data;
    struct {
        ClunkParameter *items;
        size_t count, capacity;
    } parameters;
    struct {
        ClunkArgument *items;
        size_t count, capacity;
    } arguments;
    bool is_out_of_memory;
    atomic_bool must_stop;

    // For compiled programs.
    ClunkHooks hooks;
    size_t max_width;      // 0 for any.
    size_t reserved_bytes; // The caller's own share of CLUNK_MAX_MEMORY.
    bool has_launched;
};

// Runs several roots as one level. Each root's values lie `stride` bytes after the last one's, and
// `results`, if not NULL, takes all of theirs.
ClunkCode clunk_spec_run_roots(ClunkSpec *spec, size_t count, size_t stride, void *results);

// Of one task.
size_t clunk_spec_argument_bytes(const ClunkSpec *spec);
