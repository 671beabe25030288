// The tasks that a job starts with.
#pragma once

#include <clunk/runtime.h>
#include <stddef.h>
#include <stdint.h>

// A task's record is this, its arguments, and from the next multiple of eight its result.
typedef struct {
    uint32_t resume_point;
    uint32_t entry; // In the job's list.
} ClunkTaskHeader;

typedef struct {
    const ClunkEntry *const *entries; // All of one module.
    size_t entry_count;
    char *records;
    size_t count, stride;
} ClunkTasks;
