// With copied memory the host's data stays as it was until a job has finished. So a job that runs
// out of room, or meets a pointer to something that was not copied, can simply be started again.
#include "schedule/job.h"

#include "device/status.h"
#include "memory/heap.h"
#include "memory/image.h"
#include "memory/threads.h"
#include "schedule/bequest.h"
#include "schedule/crashes.h"
#include "schedule/flat.h"
#include "schedule/levels.h"
#include "schedule/library_state.h"
#include "schedule/replay.h"
#include "schedule/rounds.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 64, FIRST_MAPPABLE_ADDRESS = 4096, LARGE_REQUEST = 1 << 16 };

static pthread_mutex_t job_lock = PTHREAD_MUTEX_INITIALIZER;
static ClunkBuffers buffers;

typedef struct {
    const ClunkJob *job;
    const ClunkModule *module;
    unsigned needs;    // Of all its entries.
    ClunkImage *image; // NULL with shared memory.
    ClunkRun run;
    bool has_started;
    ClunkRequest *ending;
    ClunkError *error;
} Attempt;

static void add_named_objects(Attempt *attempt, const ClunkEntry *entry)
{
    for (unsigned i = 0; i < entry->clunk_object_count; i++) {
        const ClunkObject *object = &attempt->module->clunk_objects[entry->clunk_objects[i]];
        if (object->clunk_size)
            clunk_image_add_range(attempt->image, (const void *)object->clunk_address,
                                  object->clunk_size);
        else if (!object->clunk_is_function)
            clunk_image_add_pointer(attempt->image, (uintptr_t)object->clunk_address);
    }
}

static void add_pointer_arguments(Attempt *attempt, const char *task, uint64_t *recent)
{
    const ClunkEntry *entry = attempt->job->entries[((const ClunkTaskHeader *)task)->entry];
    for (unsigned i = 0; i < entry->clunk_pointer_count; i++) {
        uint64_t address = 0;
        memcpy(&address, task + sizeof(ClunkTaskHeader) + entry->clunk_pointer_offsets[i],
               sizeof address);
        if (address >= FIRST_MAPPABLE_ADDRESS && address != *recent)
            clunk_image_add_pointer(attempt->image, address);
        *recent = address;
    }
}

static void add_roots(Attempt *attempt)
{
    const ClunkJob *job = attempt->job;
    clunk_image_add_range(attempt->image, job->tasks, job->task_count * job->task_stride);
    for (size_t i = 0; i < job->entry_count; i++)
        add_named_objects(attempt, job->entries[i]);
    uint64_t recent = 0;
    for (size_t i = 0; i < job->task_count; i++)
        add_pointer_arguments(attempt, job->tasks + i * job->task_stride, &recent);
}

static uint64_t device_address(const Attempt *attempt, const volatile void *address)
{
    size_t offset = attempt->image ? clunk_image_offset(attempt->image, (const void *)address) : 0;
    return offset ? CLUNK_DEVICE_BASE + offset : (uintptr_t)address;
}

static bool write_table(Attempt *attempt, ClunkBuffer *buffer, const void *table, size_t size)
{
    ClunkDevice *device = attempt->run.device;
    return clunk_buffer_reserve(device, buffer, size ? size : 1, 0, attempt->error) &&
           clunk_buffer_write(device, buffer, 0, size, table, attempt->error);
}

static bool write_object_table(Attempt *attempt)
{
    unsigned count = attempt->module->clunk_used_count;
    uint64_t *table = calloc(count + 1, sizeof *table);
    if (!table)
        return clunk_fail(attempt->error, "out of memory");
    for (unsigned i = 0; i < count; i++) {
        const ClunkObject *object = &attempt->module->clunk_objects[i];
        table[i] = object->clunk_is_function ? (uintptr_t)object->clunk_address
                                             : device_address(attempt, object->clunk_address);
    }
    bool written = write_table(attempt, &buffers.objects, table, count * sizeof *table);
    free(table);
    return written;
}

static bool run_once(Attempt *attempt)
{
    ClunkRun *run = &attempt->run;
    ClunkLayout layout = {0};
    if (attempt->image && !clunk_image_close(attempt->image, attempt->needs & CLUNK_LOADS_POINTERS,
                                             CLUNK_GUARD_BYTES, &layout, attempt->error))
        return false;
    run->pool_offset = (layout.end + 4095) / 4096 * 4096;
    run->launch.region_count = (ClunkWord)layout.region_count;
    run->launch.heap_key = clunk_new_heap_key();
    run->launch.tasks = device_address(attempt, attempt->job->tasks);
    bool is_prepared = run->kernels->levels
                           ? clunk_levels_prepare(run, attempt->job, attempt->error)
                       : run->kernels->flat ? clunk_flat_prepare(run, attempt->error)
                                            : clunk_rounds_prepare(run, attempt->error);
    if (!is_prepared || !write_object_table(attempt) ||
        !write_table(attempt, &buffers.regions, layout.regions,
                     layout.region_count * sizeof(ClunkRegion)))
        return false;
    if (attempt->image &&
        !clunk_image_upload(attempt->image, run->device, &buffers.memory, attempt->error))
        return false;
    attempt->has_started = true;
    clunk_set_shared_job(attempt->image ? NULL : attempt->job->entries[0]->clunk_name);
    bool has_run = run->kernels->levels
                       ? clunk_levels_run(run, attempt->job, attempt->image, attempt->error)
                   : run->kernels->flat ? clunk_flat_run(run, attempt->error)
                                        : clunk_rounds_run(run, attempt->error);
    clunk_set_shared_job(NULL);
    return has_run;
}

// Fewer workers hold less memory at once.
static bool find_more_room(ClunkRun *run)
{
    size_t group = run->kernels->group_size;
    if (run->pool_bytes < clunk_rounds_pool_limit(run))
        run->pool_bytes = 4 * run->pool_bytes + 2 * run->status.stop_address;
    else if (run->width > group)
        run->width = (run->width / group + 7) / 8 * group;
    else
        return false;
    return true;
}

static bool bring_in(Attempt *attempt, uint64_t address)
{
    return address >= FIRST_MAPPABLE_ADDRESS &&
           !clunk_image_offset(attempt->image, (const void *)address) &&
           clunk_image_add_pointer(attempt->image, address);
}

// Returns whether another attempt may do better.
static bool mend(Attempt *attempt)
{
    ClunkRun *run = &attempt->run;
    switch (attempt->image ? run->status.stop : CLUNK_RUNNING) {
    case CLUNK_STOP_POOL_FULL:
        return find_more_room(run);
    case CLUNK_STOP_QUEUE_FULL:
        run->queue_entries *= 8;
        return true;
    case CLUNK_STOP_BAD_ADDRESS:
        return bring_in(attempt, run->status.stop_address);
    default:
        return false;
    }
}

static ClunkOutcome describe_bad_address(const Attempt *attempt, uint64_t address)
{
    if (address < FIRST_MAPPABLE_ADDRESS) {
        clunk_fail(attempt->error, "a task followed a null pointer");
        return CLUNK_JOB_FAILED;
    }
    if (address - CLUNK_DEVICE_BASE < attempt->run.launch.memory_size)
        clunk_fail(attempt->error, "a task made a misaligned access, which the device cannot");
    else
        clunk_fail(attempt->error,
                   "a task followed a pointer (%#" PRIx64 ") to memory that cannot be copied",
                   address);
    return CLUNK_JOB_UNSUITED;
}

// The host may have room for the program's data, but its stack has less for a deep recursion.
static ClunkOutcome describe_shortage(const Attempt *attempt)
{
    const ClunkStatus *status = &attempt->run.status;
    bool is_for_data = attempt->needs & CLUNK_ALLOCATES || status->last_request ||
                       status->stop_address >= LARGE_REQUEST;
    clunk_fail(attempt->error, "the tasks need more than the %zu MiB that the scheduler may use%s",
               attempt->run.pool_bytes >> 20, is_for_data ? "" : "; is the recursion endless?");
    return is_for_data ? CLUNK_JOB_UNSUITED : CLUNK_JOB_FAILED;
}

static ClunkOutcome describe_stop(const Attempt *attempt)
{
    const ClunkStatus *status = &attempt->run.status;
    switch (status->stop) {
    case CLUNK_STOP_BAD_ADDRESS:
        return describe_bad_address(attempt, status->stop_address);
    case CLUNK_STOP_UNKNOWN_FUNCTION:
        clunk_fail(attempt->error,
                   "a task called through a pointer (%#" PRIx64
                   ") to a function that is not on the device",
                   status->stop_address);
        return CLUNK_JOB_UNSUITED;
    case CLUNK_STOP_UNREACHABLE:
        clunk_fail(attempt->error, "a task reached __builtin_unreachable");
        return CLUNK_JOB_FAILED;
    case CLUNK_STOP_BAD_FREE:
        clunk_fail(attempt->error, "a task freed a block twice, or one that is not from malloc");
        return CLUNK_JOB_FAILED;
    case CLUNK_STOP_FORMAT:
        clunk_fail(attempt->error,
                   "a task printed with a conversion that the device does not have");
        return CLUNK_JOB_UNSUITED;
    case CLUNK_STOP_MUTEX:
        clunk_fail(attempt->error, "a task locked a kind of mutex that the device does not have");
        return CLUNK_JOB_UNSUITED;
    default:
        return describe_shortage(attempt);
    }
}

static bool download(Attempt *attempt)
{
    const ClunkJob *job = attempt->job;
    bool is_all = attempt->needs & CLUNK_WRITES_MEMORY;
    return !attempt->image ||
           clunk_image_download(attempt->image, attempt->run.device, &buffers.memory,
                                is_all ? 0 : (uintptr_t)job->tasks,
                                is_all ? UINT64_MAX : job->task_count * job->task_stride,
                                attempt->error);
}

static bool has_had_effect(const Attempt *attempt)
{
    return !attempt->image && attempt->has_started && attempt->needs & CLUNK_WRITES_MEMORY;
}

// Makes what the tasks have done take effect on the host.
static ClunkOutcome commit(Attempt *attempt)
{
    ClunkRun *run = &attempt->run;
    if (!download(attempt) ||
        !clunk_replay(run, attempt->job->program_errno, attempt->ending, attempt->error) ||
        !clunk_inherit_blocks(run, attempt->error))
        return CLUNK_JOB_FAILED;
    clunk_reclaim_library_state(attempt->job);
    return run->status.stop ? CLUNK_JOB_ENDS_PROGRAM : CLUNK_JOB_DONE;
}

static ClunkOutcome give_up(Attempt *attempt)
{
    ClunkOutcome outcome = describe_stop(attempt);
    if (outcome == CLUNK_JOB_UNSUITED && !has_had_effect(attempt))
        return outcome;
    // What the tasks printed may help to find the fault.
    ClunkError ignored;
    clunk_replay(&attempt->run, attempt->job->program_errno, attempt->ending, &ignored);
    return CLUNK_JOB_FAILED;
}

// With shared memory, rounds that are still queued would write to the tasks' records after the host
// has taken them back.
static ClunkOutcome abandon_device(const Attempt *attempt)
{
    ClunkError ignored;
    bool is_quiet = attempt->image || !attempt->has_started ||
                    CLUNK_CALL(&ignored, clFinish, attempt->run.device->queue);
    return is_quiet && !has_had_effect(attempt) ? CLUNK_JOB_DEVICE_FAILED : CLUNK_JOB_FAILED;
}

static ClunkOutcome run_until_done(Attempt *attempt)
{
    if (attempt->image)
        add_roots(attempt);
    for (int count = 1;; count++) {
        if (!run_once(attempt))
            return abandon_device(attempt);
        if (!attempt->run.status.stop || attempt->run.status.stop == CLUNK_STOP_EXIT)
            return commit(attempt);
        if (count == MAX_ATTEMPTS || !mend(attempt))
            return give_up(attempt);
    }
}

// NULL if there is none.
static const char *reason_to_stay_on_host(unsigned needs, const ClunkDevice *device)
{
    // A task neither wakes a thread that waits for its mutex, nor sees its writes to a copy.
    unsigned contacts = CLUNK_TAKES_LOCKS | (device->shares_memory ? 0 : CLUNK_SYNCHRONIZES);
    if (needs & contacts && clunk_program_has_live_threads())
        return "tasks may share a lock or an atomic or volatile object with another thread";
    if (needs & CLUNK_ALLOCATES && !clunk_heap_can_adopt())
        return "tasks use the heap, and the program's malloc is not the runtime's";
    if (needs & CLUNK_RESIZES_BLOCKS && device->shares_memory && !clunk_heap_has_glibc_headers())
        return "tasks call realloc, and the program's allocator is not glibc's";
    return NULL;
}

static bool suits_device(const Attempt *attempt)
{
    const char *reason = reason_to_stay_on_host(attempt->needs, attempt->run.device);
    return reason ? clunk_fail(attempt->error, "%s", reason)
                  : clunk_lend_library_state(attempt->job, attempt->error);
}

static ClunkOutcome run_locked(const ClunkJob *job, ClunkDevice *device, ClunkRequest *ending,
                               ClunkError *error)
{
    ClunkModule *module = job->entries[0]->clunk_module;
    const ClunkKernels *kernels = clunk_job_kernels(device, job, error);
    if (!kernels)
        return CLUNK_JOB_DEVICE_FAILED;
    Attempt attempt = {.job = job,
                       .module = module,
                       .ending = ending,
                       .error = error,
                       .run = {.device = device,
                               .kernels = kernels,
                               .buffers = &buffers,
                               .width = kernels->width,
                               .pool_bytes = kernels->pool_bytes,
                               .launch = {.task_count = (ClunkWord)job->task_count,
                                          .task_stride = (ClunkWord)job->task_stride}}};
    for (size_t i = 0; i < job->entry_count; i++)
        attempt.needs |= job->entries[i]->clunk_needs;
    if (!suits_device(&attempt))
        return CLUNK_JOB_UNSUITED;
    if (!device->shares_memory && !(attempt.image = clunk_image_create(job->stack_floor))) {
        clunk_fail(error, "out of memory");
        return CLUNK_JOB_DEVICE_FAILED;
    }
    ClunkOutcome outcome = run_until_done(&attempt);
    if (attempt.image)
        clunk_image_destroy(attempt.image);
    return outcome;
}

ClunkOutcome clunk_run_job(const ClunkJob *job, ClunkRequest *ending, ClunkError *error)
{
    ClunkDevice *device = clunk_device_open(error);
    if (!device)
        return CLUNK_JOB_DEVICE_FAILED;
    pthread_mutex_lock(&job_lock);
    ClunkOutcome outcome = run_locked(job, device, ending, error);
    pthread_mutex_unlock(&job_lock);
    return outcome;
}
