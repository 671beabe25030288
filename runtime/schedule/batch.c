// What the host's spawns and syncs do: gather a thread's tasks, run them as one job on the device
// or else on the host, and deliver their results.
#include "memory/heap.h"
#include "schedule/job.h"
#include "schedule/replay.h"
#include "schedule/serial.h"
#include "support/profile.h"
#include "support/settings.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// A job is sent off early rather than grow without bound.
enum { MAX_BATCH_BYTES = 1 << 28, MAX_ENTRIES = 64 };
// Unless a device is demanded, so few tasks that spawn nothing are not worth one.
enum { FEW_SERIAL_TASKS = 64 };

typedef struct {
    volatile void *target;
    ClunkDelivery *deliver; // If NULL, the result is copied to any target.
} Destination;

typedef struct {
    const ClunkEntry *entries[MAX_ENTRIES];
    size_t entry_count;
    char *tasks;
    Destination *destinations;
    size_t count, capacity, stride;
} Batch;

__thread int clunk_on_host;
static __thread Batch pending;
static atomic_bool device_has_failed;

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

static size_t record_size(const ClunkEntry *entry)
{
    return sizeof(ClunkTaskHeader) + padded(entry->clunk_arguments_size) +
           padded(entry->clunk_result_size);
}

static void *allocate(size_t count, size_t size)
{
    clunk_heap_enter_runtime();
    void *memory = calloc(count, size);
    clunk_heap_leave_runtime();
    if (!memory)
        clunk_die("out of memory for %zu spawned tasks", count);
    return memory;
}

static void resize(Batch *batch, size_t capacity, size_t stride)
{
    char *tasks = allocate(capacity, stride);
    Destination *destinations = allocate(capacity, sizeof *destinations);
    for (size_t i = 0; i < batch->count; i++) {
        memcpy(tasks + i * stride, batch->tasks + i * batch->stride, batch->stride);
        destinations[i] = batch->destinations[i];
    }
    free(batch->tasks);
    free(batch->destinations);
    batch->tasks = tasks;
    batch->destinations = destinations;
    batch->capacity = capacity;
    batch->stride = stride;
}

static void add_task(Batch *batch, const ClunkEntry *entry, const void *arguments,
                     Destination destination)
{
    size_t stride = record_size(entry) > batch->stride ? record_size(entry) : batch->stride;
    if (batch->count == batch->capacity || stride > batch->stride)
        resize(batch, 2 * batch->count + 1, stride);
    ClunkTaskHeader header = {.point = entry->clunk_point};
    while (header.entry < batch->entry_count && batch->entries[header.entry] != entry)
        header.entry++;
    batch->entries[header.entry] = entry;
    batch->entry_count += header.entry == batch->entry_count;
    char *task = batch->tasks + batch->count * batch->stride;
    memcpy(task, &header, sizeof header);
    memcpy(task + sizeof header, arguments, entry->clunk_arguments_size);
    batch->destinations[batch->count++] = destination;
}

static bool wants_device(void)
{
    return !clunk_on_host && !clunk_settings()->host_only && !device_has_failed;
}

static bool is_worth_a_device(const Batch *batch)
{
    bool spawns = false;
    for (size_t i = 0; i < batch->entry_count; i++)
        spawns |= batch->entries[i]->clunk_needs & CLUNK_SPAWNS;
    return spawns || batch->count >= FEW_SERIAL_TASKS || clunk_settings()->device;
}

// A job in a loop would repeat its warning.
static void warn_of_unsuited_job(const ClunkEntry *entry, const ClunkError *error)
{
    static const ClunkEntry *_Atomic last;
    if (atomic_exchange(&last, entry) != entry)
        clunk_warn("in '%s': %s; running this job serially on the host", entry->clunk_name,
                   error->message);
}

// Returns false if the host has to run the tasks.
static bool run_on_device(const Batch *batch, const void *stack_floor)
{
    if (!wants_device() || !is_worth_a_device(batch))
        return false;
    ClunkJob job = {batch->entries, batch->entry_count, batch->tasks, batch->count,
                    batch->stride,  stack_floor,        errno};
    ClunkError error;
    ClunkRequest ending;
    clunk_heap_enter_runtime();
    ClunkOutcome outcome = clunk_run_job(&job, &ending, &error);
    clunk_heap_leave_runtime();
    const char *name = batch->entries[0]->clunk_name;
    if (outcome == CLUNK_JOB_ENDS_PROGRAM)
        clunk_end_program(&ending);
    if (outcome == CLUNK_JOB_FAILED)
        clunk_die("in '%s': %s", name, error.message);
    if (outcome == CLUNK_JOB_DEVICE_FAILED && clunk_settings()->device)
        clunk_die("%s", error.message);
    if (outcome == CLUNK_JOB_DEVICE_FAILED && !atomic_exchange(&device_has_failed, true))
        clunk_warn("%s; running serially on the host", error.message);
    if (outcome == CLUNK_JOB_UNSUITED)
        warn_of_unsuited_job(batch->entries[0], &error);
    errno = job.program_errno;
    return outcome == CLUNK_JOB_DONE;
}

// Returns false if the task has been left to the caller.
static bool finish_task(const Batch *batch, size_t index, bool has_run)
{
    char *task = batch->tasks + index * batch->stride;
    const ClunkEntry *entry = batch->entries[((const ClunkTaskHeader *)task)->entry];
    char *arguments = task + sizeof(ClunkTaskHeader);
    char *result = arguments + padded(entry->clunk_arguments_size);
    if (!has_run && !entry->clunk_run_on_host)
        return false;
    if (!has_run)
        clunk_run_serially(entry, arguments, result);
    Destination destination = batch->destinations[index];
    if (destination.deliver)
        destination.deliver(destination.target, result);
    else if (destination.target)
        memcpy((void *)destination.target, result, entry->clunk_result_size);
    return true;
}

// Not inlined, so that its own frame is below the floor and the program's are above it.
static __attribute__((noinline)) bool run_pending(void)
{
    Batch batch = pending;
    pending.entry_count = pending.count = pending.capacity = pending.stride = 0;
    pending.tasks = NULL;
    pending.destinations = NULL;
    double start = clunk_profile_is_on() ? clunk_profile_now() : 0;
    bool has_run = run_on_device(&batch, __builtin_frame_address(0)), is_finished = true;
    for (size_t i = 0; i < batch.count; i++)
        is_finished = finish_task(&batch, i, has_run);
    if (!clunk_on_host)
        clunk_profile_job(has_run, start);
    free(batch.tasks);
    free(batch.destinations);
    return is_finished;
}

void clunk_sync(void)
{
    if (pending.count)
        run_pending();
}

static void add_pending(const ClunkEntry *entry, const void *arguments, Destination destination)
{
    if (pending.count && (pending.entries[0]->clunk_module != entry->clunk_module ||
                          pending.entry_count == MAX_ENTRIES ||
                          pending.count * (pending.stride + record_size(entry)) > MAX_BATCH_BYTES))
        run_pending();
    add_task(&pending, entry, arguments, destination);
}

void clunk_spawn(const ClunkEntry *entry, void *arguments, volatile void *target,
                 ClunkDelivery *deliver)
{
    add_pending(entry, arguments, (Destination){target, deliver});
    if (!wants_device())
        run_pending();
}

int clunk_call(const ClunkEntry *entry, void *arguments, void *result)
{
    if (!entry->clunk_run_on_host && clunk_on_host)
        return false;
    add_pending(entry, arguments, (Destination){result, NULL});
    return run_pending();
}
