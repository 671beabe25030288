// Runs a set of tasks on the device: moves the memory that they can reach there and back.
#pragma once

#include "kernel/protocol.h"
#include "support/error.h"

#include <clunk/runtime.h>
#include <stddef.h>
#include <stdint.h>

// A task's record is this, its arguments, and from the next multiple of eight its result.
typedef struct {
    uint32_t point;
    uint32_t entry; // In the job's list.
} ClunkTaskHeader;

typedef struct {
    const ClunkEntry *const *entries; // All of one module.
    size_t entry_count;
    char *tasks;
    size_t task_count, task_stride;
    const void *stack_floor; // The program's part of this thread's stack ends here.
    int program_errno;
} ClunkJob;

typedef enum {
    CLUNK_JOB_DONE,
    CLUNK_JOB_ENDS_PROGRAM,
    // In these two, nothing has changed, so the host may run the tasks.
    CLUNK_JOB_DEVICE_FAILED,
    CLUNK_JOB_UNSUITED, // The tasks do something that only the host can.
    CLUNK_JOB_FAILED,
} ClunkOutcome;

// Any thread may call this; jobs run one at a time. `ending` receives the request of a task that
// ends the program.
ClunkOutcome clunk_run_job(const ClunkJob *job, ClunkRequest *ending, ClunkError *error);
