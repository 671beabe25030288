#include "jobs/batch.h"

#include "jobs/context.h"
#include "jobs/residents.h"
#include "os/in_runtime.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A job is sent off early rather than grow without bound.
enum { MAX_BATCH_BYTES = 1 << 28, MAX_SPARE_BYTES = 1 << 24 };
// A job's image has whole multiples of this, so that the next job's tasks mostly fit it too.
enum { ROOM_BYTES = 256 };
// A result may be converted to any scalar type.
enum { MAX_SCALAR_BYTES = sizeof(long double _Complex) };

static size_t record_size(const ClunkEntry *entry)
{
    return sizeof(ClunkTaskHeader) + clunk_round_up(entry->clunk_arguments_size, 8) +
           clunk_round_up(entry->clunk_result_size, 8);
}

static void *reallocate(void *old, size_t count, size_t size)
{
    clunk_enter_runtime();
    void *memory = reallocarray(old, count, size);
    clunk_leave_runtime();
    if (!memory)
        clunk_die("out of memory for spawned tasks");
    return memory;
}

// A resident image includes the last job's tasks.
static void free_tasks(ClunkBatch *batch)
{
    if (clunk_has_residents())
        clunk_write_back();
    free(batch->tasks);
}

ClunkBatch *clunk_batch_take(ClunkBatch **spare)
{
    ClunkBatch *batch =
        *spare ? *spare : memset(reallocate(NULL, 1, sizeof *batch), 0, sizeof *batch);
    *spare = NULL;
    return batch;
}

static void free_batch(ClunkBatch *batch)
{
    free_tasks(batch);
    free(batch->destinations);
    free(batch);
}

// A thread that some library has cancelled may still have residents, too.
static void free_spare(void *place)
{
    clunk_write_back();
    ClunkBatch **spare = (ClunkBatch **)place;
    if (*spare)
        free_batch(*spare);
    *spare = NULL;
}

static void create_key(void)
{
    ClunkThreadKey *key = &clunk_jobs.spare_batches;
    key->exists = pthread_key_create(&key->key, free_spare) == 0;
}

static bool free_with_thread(ClunkBatch **spare)
{
    ClunkThreadKey *key = &clunk_jobs.spare_batches;
    pthread_once(&key->once, create_key);
    return key->exists && pthread_setspecific(key->key, (void *)spare) == 0;
}

void clunk_batch_release(ClunkBatch **spare, ClunkBatch *batch)
{
    if (!free_with_thread(spare) || *spare || batch->task_bytes > MAX_SPARE_BYTES) {
        free_batch(batch);
        return;
    }
    batch->count = batch->stride = batch->finished = batch->entry_count = 0;
    *spare = batch;
}

bool clunk_batch_has_room(const ClunkBatch *batch, const ClunkEntry *entry)
{
    return batch->entries[0]->clunk_module == entry->clunk_module &&
           batch->entry_count < CLUNK_MAX_ENTRIES &&
           batch->count * (batch->stride + record_size(entry)) <= MAX_BATCH_BYTES;
}

static void make_room(ClunkBatch *batch, size_t stride)
{
    if (batch->count == batch->destination_capacity) {
        batch->destination_capacity = 2 * batch->count + 1;
        batch->destinations = reallocate(batch->destinations, batch->destination_capacity,
                                         sizeof *batch->destinations);
    }
    size_t needed = (batch->count + 1) * stride + ROOM_BYTES;
    if (needed > batch->task_bytes) {
        batch->task_bytes = 2 * needed;
        char *tasks = reallocate(NULL, batch->task_bytes, 1);
        if (batch->count)
            memcpy(tasks, batch->tasks, batch->count * batch->stride);
        free_tasks(batch);
        batch->tasks = tasks;
    }
    for (size_t i = batch->count; stride > batch->stride && i-- > 0;) {
        memmove(batch->tasks + i * stride, batch->tasks + i * batch->stride, batch->stride);
        memset(batch->tasks + i * stride + batch->stride, 0, stride - batch->stride);
    }
    batch->stride = stride;
}

void clunk_batch_add(ClunkBatch *batch, const ClunkEntry *entry, const void *arguments,
                     ClunkDestination destination)
{
    CLUNK_ASSERT(batch->finished == 0 && (batch->count == 0 || clunk_batch_has_room(batch, entry)));
    make_room(batch, clunk_larger(record_size(entry), batch->stride));
    ClunkTaskHeader header = {.resume_point = entry->clunk_resume_point};
    while (header.entry < batch->entry_count && batch->entries[header.entry] != entry)
        header.entry++;
    batch->entries[header.entry] = entry;
    batch->entry_count += header.entry == batch->entry_count;
    char *task = batch->tasks + batch->count * batch->stride;
    memset(task, 0, batch->stride);
    memcpy(task, &header, sizeof header);
    memcpy(task + sizeof header, arguments, entry->clunk_arguments_size);
    batch->destinations[batch->count++] = destination;
}

ClunkTask clunk_batch_task(const ClunkBatch *batch, size_t index)
{
    char *task = batch->tasks + index * batch->stride;
    const ClunkEntry *entry = batch->entries[((const ClunkTaskHeader *)task)->entry];
    char *arguments = task + sizeof(ClunkTaskHeader);
    return (ClunkTask){entry, arguments,
                       arguments + clunk_round_up(entry->clunk_arguments_size, 8)};
}

void clunk_batch_deliver_next(ClunkBatch *batch)
{
    CLUNK_ASSERT(batch->finished < batch->count);
    ClunkTask task = clunk_batch_task(batch, batch->finished);
    ClunkDestination destination = batch->destinations[batch->finished++];
    if (destination.target)
        CLUNK_TOUCH_FOR(NULL, destination.target, 0,
                        clunk_larger(task.entry->clunk_result_size, MAX_SCALAR_BYTES),
                        CLUNK_WRITES);
    if (destination.deliver)
        destination.deliver(destination.target, task.result);
    else if (destination.target)
        memcpy((void *)destination.target, task.result, task.entry->clunk_result_size);
}

ClunkJob clunk_batch_job(const ClunkBatch *batch, const void *stack_floor)
{
    size_t count = batch->count - batch->finished, size = count * batch->stride;
    char *tasks = batch->tasks + batch->finished * batch->stride;
    memset(tasks + size, 0, clunk_round_up(size, ROOM_BYTES) - size);
    return (ClunkJob){.entries = batch->entries,
                      .entry_count = batch->entry_count,
                      .tasks = tasks,
                      .task_count = count,
                      .task_stride = batch->stride,
                      .task_room = clunk_round_up(size, ROOM_BYTES),
                      .stack_floor = stack_floor,
                      .program_errno = errno,
                      .allows_residents = clunk_allows_residents()};
}
