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
    size_t task_room;        // Bytes at `tasks`: their records, and perhaps zeros.
    const void *stack_floor; // The program's part of this thread's stack ends here.
    int program_errno;
    bool is_held;       // Its data may stay on the device, and `tasks` is not freed meanwhile.
    double *running_ms; // Unless NULL, the time from launches to their end is added to it.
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

// Brings back what jobs have left on the device, as must be done before the host runs one.
bool clunk_recall_data(ClunkError *error);

// Opens the device and runs the entry's kernels without tasks. A failure shows in the first job.
void clunk_rehearse_job(const ClunkEntry *entry);

// How many bytes the job would send to the device, which is open.
size_t clunk_measure_job(const ClunkJob *job);
