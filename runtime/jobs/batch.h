// The tasks that a thread has spawned for its next job, and where their results go.
#pragma once

#include "jobs/job.h"

enum { CLUNK_MAX_ENTRIES = 64 };

typedef struct {
    volatile void *target;
    ClunkDelivery *deliver; // If NULL, the result is copied to any target.
} ClunkDestination;

// A zeroed batch is empty.
typedef struct {
    size_t count, stride;
    size_t finished; // So many have been delivered.
    char *tasks;
    ClunkDestination *destinations;
    size_t task_bytes, destination_capacity;
    size_t entry_count;
    const ClunkEntry *entries[CLUNK_MAX_ENTRIES];
} ClunkBatch;

typedef struct {
    const ClunkEntry *entry;
    void *arguments, *result;
} ClunkTask;

// Batches are recycled by way of the calling thread's spare, so that most jobs allocate nothing.
ClunkBatch *clunk_batch_take(ClunkBatch **spare);
void clunk_batch_release(ClunkBatch **spare, ClunkBatch *batch);

// False if the batch has to run before a task of this entry is added.
bool clunk_batch_has_room(const ClunkBatch *batch, const ClunkEntry *entry);
void clunk_batch_add(ClunkBatch *batch, const ClunkEntry *entry, const void *arguments,
                     ClunkDestination destination);

ClunkTask clunk_batch_task(const ClunkBatch *batch, size_t index);

// These are about the tasks that have not been delivered.
void clunk_batch_deliver_next(ClunkBatch *batch);
ClunkJob clunk_batch_job(const ClunkBatch *batch, const void *stack_floor);
