#include "jobs/attempt.h"

#include "jobs/adoption.h"
#include "jobs/context.h"
#include "os/crashes.h"
#include "support/array.h"
#include "support/profile.h"

#include <string.h>

unsigned clunk_job_needs(const ClunkJob *job)
{
    unsigned needs = 0;
    for (size_t i = 0; i < job->entry_count; i++)
        needs |= job->entries[i]->clunk_needs;
    return needs;
}

static const ClunkObject *object_of(const ClunkEntry *entry, unsigned index)
{
    return &entry->clunk_module->clunk_objects[index];
}

static void add_named_objects(ClunkImage *image, const ClunkEntry *entry)
{
    for (unsigned i = 0; i < entry->clunk_object_count; i++) {
        const ClunkObject *object = object_of(entry, entry->clunk_objects[i]);
        if (object->clunk_size)
            clunk_image_add_range(image, (const void *)object->clunk_address, object->clunk_size);
        else if (!object->clunk_is_function)
            clunk_image_add_pointer(image, (uintptr_t)object->clunk_address);
    }
}

static const ClunkTaskHeader *task_at(const ClunkJob *job, size_t index)
{
    return (const ClunkTaskHeader *)(job->tasks + index * job->task_stride);
}

static uint64_t pointer_argument(const ClunkTaskHeader *task, const ClunkEntry *entry,
                                 unsigned index)
{
    uint64_t address = 0;
    memcpy(&address, (const char *)(task + 1) + entry->clunk_pointer_offsets[index],
           sizeof address);
    return address;
}

void clunk_job_add_roots(const ClunkJob *job, ClunkImage *image)
{
    clunk_image_add_range(image, job->tasks, job->task_room);
    for (size_t i = 0; i < job->entry_count; i++)
        add_named_objects(image, job->entries[i]);
    uint64_t recent = 0;
    for (size_t i = 0; i < job->task_count; i++) {
        const ClunkEntry *entry = job->entries[task_at(job, i)->entry];
        for (unsigned k = 0; k < entry->clunk_pointer_count; k++) {
            uint64_t address = pointer_argument(task_at(job, i), entry, k);
            if (address >= CLUNK_FIRST_MAPPABLE_ADDRESS && address != recent)
                clunk_image_add_pointer(image, address);
            recent = address;
        }
    }
}

static void add_writes(const ClunkJob *job, size_t entry_index, ClunkWrites *writes)
{
    const ClunkEntry *entry = job->entries[entry_index];
    writes->are_anywhere |= (entry->clunk_traits & CLUNK_WRITES_ANYWHERE) != 0;
    for (unsigned i = 0; i < entry->clunk_written_count; i++)
        clunk_writes_add(
            writes, (uintptr_t)object_of(entry, entry->clunk_written_objects[i])->clunk_address);
    for (size_t i = 0; i < job->task_count && !writes->are_anywhere; i++) {
        unsigned long left =
            task_at(job, i)->entry == entry_index ? entry->clunk_written_pointers : 0;
        for (; left; left &= left - 1)
            clunk_writes_add(
                writes, pointer_argument(task_at(job, i), entry, (unsigned)__builtin_ctzl(left)));
    }
}

ClunkWrites clunk_job_writes(const ClunkJob *job)
{
    ClunkWrites writes = {0};
    for (size_t i = 0; i < job->entry_count; i++)
        add_writes(job, i, &writes);
    return writes;
}

ClunkAttempt clunk_new_attempt(ClunkDeviceContext *context, const ClunkJob *job, ClunkError *error)
{
    ClunkDevice *device = context->device;
    ClunkRun run = {
        .device = device,
        .module = job->entries[0]->clunk_module,
        .buffers = &context->buffers,
        .tasks = {job->entries, job->entry_count, job->tasks, job->task_count, job->task_stride},
        .effort = CLUNK_FROM_SOURCE,
        .deadline_ms = device->shares_memory ? 0 : job->deadline_ms,
        .launch = {.task_count = (ClunkWord)job->task_count,
                   .task_stride = (ClunkWord)job->task_stride}};
    return (ClunkAttempt){
        .context = context, .job = job, .needs = clunk_job_needs(job), .run = run, .error = error};
}

bool clunk_attempt_take_form(ClunkAttempt *attempt, ClunkForm form)
{
    const ClunkKernels *kernels = clunk_kernels_for_run(&attempt->run, form, attempt->error);
    if (kernels)
        clunk_use_kernels(&attempt->run, kernels);
    return kernels != NULL;
}

static uint64_t device_address(const ClunkAttempt *attempt, const volatile void *address)
{
    size_t offset = attempt->image ? clunk_image_offset(attempt->image, (const void *)address) : 0;
    return offset ? CLUNK_DEVICE_BASE + offset : (uintptr_t)address;
}

static bool write_table(ClunkAttempt *attempt, ClunkBuffer *buffer, ClunkTable *table,
                        const void *bytes, size_t size)
{
    if (buffer->memory && size <= table->size && (!size || memcmp(table->bytes, bytes, size) == 0))
        return true;
    ClunkDevice *device = attempt->run.device;
    table->size = 0;
    if (!clunk_buffer_reserve(device, buffer, size ? size : 1, 0, attempt->error) ||
        !clunk_buffer_write(device, buffer, 0, size, bytes, attempt->error))
        return false;
    if (size && clunk_array_reserve((void *)&table->bytes, &table->capacity, size, 1))
        memcpy(table->bytes, bytes, table->size = size);
    return true;
}

static bool write_object_table(ClunkAttempt *attempt)
{
    ClunkDeviceContext *context = attempt->context;
    const ClunkModule *module = attempt->run.module;
    unsigned count = module->clunk_used_count;
    if (!clunk_array_reserve((void *)&context->addresses, &context->address_capacity, count,
                             sizeof *context->addresses))
        return clunk_fail(attempt->error, "out of memory");
    uint64_t *addresses = context->addresses;
    for (unsigned i = 0; i < count; i++) {
        const ClunkObject *object = &module->clunk_objects[i];
        addresses[i] = object->clunk_is_function ? (uintptr_t)object->clunk_address
                                                 : device_address(attempt, object->clunk_address);
    }
    return write_table(attempt, &context->buffers.objects, &context->objects, addresses,
                       count * sizeof *addresses);
}

bool clunk_attempt_prepare(ClunkAttempt *attempt, const ClunkLayout *layout)
{
    ClunkDeviceContext *context = attempt->context;
    ClunkRun *run = &attempt->run;
    run->pool_offset = (layout->end + 4095) / 4096 * 4096;
    run->regions = layout->regions;
    run->launch.region_count = (ClunkWord)layout->region_count;
    run->launch.heap_key = context->heap_key = clunk_next_heap_key(context->heap_key);
    run->launch.tasks = device_address(attempt, attempt->job->tasks);
    return run->kernels->executor->prepare(run, attempt->error) && write_object_table(attempt) &&
           write_table(attempt, &context->buffers.regions, &context->regions, layout->regions,
                       layout->region_count * sizeof(ClunkRegion));
}

bool clunk_attempt_lay_out(ClunkAttempt *attempt)
{
    ClunkLayout layout = {0};
    return (!attempt->image ||
            clunk_image_close(attempt->image, attempt->needs & CLUNK_LOADS_POINTERS,
                              CLUNK_GUARD_BYTES, &layout, attempt->error)) &&
           clunk_attempt_prepare(attempt, &layout);
}

bool clunk_attempt_launch(ClunkAttempt *attempt)
{
    ClunkRun *run = &attempt->run;
    if (!clunk_check_deadline(run, attempt->error))
        return false;
    double start_ms = clunk_profile_now();
    attempt->has_started = true;
    clunk_set_shared_job(attempt->image ? NULL : attempt->job->entries[0]->clunk_name);
    bool has_run = run->kernels->executor->run(run, attempt->error);
    clunk_set_shared_job(NULL);
    if (attempt->job->costs)
        attempt->job->costs->running_ms += clunk_profile_now() - start_ms;
    return has_run;
}

bool clunk_attempt_has_finished(const ClunkAttempt *attempt)
{
    return !attempt->run.status.stop || attempt->run.status.stop == CLUNK_STOP_EXIT;
}

bool clunk_attempt_has_region(const ClunkAttempt *attempt, bool (*test)(ClunkRange))
{
    const ClunkLayout *layout = clunk_image_layout(attempt->image);
    for (size_t i = 0; i < layout->region_count; i++) {
        const ClunkRegion *region = &layout->regions[i];
        if (test((ClunkRange){region->host, region->host + region->size}))
            return true;
    }
    return false;
}
