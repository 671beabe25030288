// The CLUNK_* environment variables, read once. A malformed value ends the program.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum { CLUNK_PROGRESS_DELAYED, CLUNK_PROGRESS_OFF, CLUNK_PROGRESS_AT_ONCE } ClunkProgress;

typedef struct {
    const char *device;      // CLUNK_DEVICE; NULL when unset or empty.
    const char *candidate;   // What jobs may go to: that, CLUNK_CANDIDATE or "gpu". NULL for any.
    bool host_only;          // The candidate is "host".
    bool waits_for_builds;   // CLUNK_DEVICE or CLUNK_MOVE is set.
    bool forces_steals;      // CLUNK_STEALS=forced
    bool reports;            // CLUNK_REPORT=1
    bool copy_memory;        // CLUNK_MEMORY=copy
    size_t max_memory;       // CLUNK_MAX_MEMORY in bytes; 0 when unset.
    const char *stats_path;  // CLUNK_STATS, or NULL.
    const char *trace_path;  // CLUNK_TRACE, or NULL.
    const char *cache_path;  // Where built kernels are kept; NULL for nowhere.
    const char *kernel_path; // CLUNK_KERNELS, a folder of edited kernels, or NULL.
    const char *tuning;      // CLUNK_TUNE, which the scheduler parses, or NULL.
    ClunkProgress progress;  // CLUNK_PROGRESS
    long move_after;         // CLUNK_MOVE; 0 when unset.
    bool moves_at_once;      // CLUNK_MOVE=0
} ClunkSettings;

typedef struct {
    pthread_once_t once;
    atomic_bool are_read; // Quicker to test than `once`, and each job asks several times.
    ClunkSettings values;
} ClunkSettingsCache;

const ClunkSettings *clunk_settings(void);
