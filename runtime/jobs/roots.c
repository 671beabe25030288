#include "jobs/roots.h"

#include <string.h>

static const ClunkStaticObject *object_of(const ClunkEntry *entry, unsigned index)
{
    return &entry->clunk_module->clunk_objects[index];
}

static void add_named_objects(ClunkImage *image, const ClunkEntry *entry)
{
    for (unsigned i = 0; i < entry->clunk_object_count; i++) {
        const ClunkStaticObject *object = object_of(entry, entry->clunk_objects[i]);
        if (object->clunk_size)
            clunk_image_add_range(image, (const void *)object->clunk_address, object->clunk_size);
        else if (object->clunk_kind != CLUNK_FUNCTION_OBJECT)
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
            if (address != recent)
                clunk_image_add_pointer(image, address);
            recent = address;
        }
    }
}

static ClunkRegionSet entry_writes(const ClunkJob *job, size_t index, const ClunkLayout *layout)
{
    const ClunkEntry *entry = job->entries[index];
    if (entry->clunk_traits & CLUNK_WRITES_ANYWHERE)
        return UINT64_MAX;
    ClunkRegionSet writes = 0;
    for (unsigned i = 0; i < entry->clunk_written_count; i++) {
        const ClunkStaticObject *object = object_of(entry, entry->clunk_written_objects[i]);
        writes |= clunk_layout_near(layout, (uintptr_t)object->clunk_address);
    }
    for (size_t i = 0; i < job->task_count; i++) {
        const ClunkTaskHeader *task = task_at(job, i);
        unsigned long left = task->entry == index ? entry->clunk_written_pointers : 0;
        for (; left; left &= left - 1)
            writes |= clunk_layout_near(
                layout, pointer_argument(task, entry, (unsigned)__builtin_ctzl(left)));
    }
    return writes;
}

ClunkRegionSet clunk_job_writes(const ClunkJob *job, const ClunkLayout *layout)
{
    ClunkRegionSet writes = 0;
    for (size_t i = 0; i < job->entry_count; i++)
        writes |= entry_writes(job, i, layout);
    return writes;
}

ClunkRange clunk_job_results(const ClunkJob *job)
{
    for (size_t i = 0; i < job->entry_count; i++)
        if (job->entries[i]->clunk_result_size)
            return clunk_range(job->tasks, job->task_room);
    return (ClunkRange){0};
}
