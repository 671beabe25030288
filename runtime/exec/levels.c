// Runs a job of a program compiled with --schedule=levels, through the spec API, over the same
// buffers and the same image of the host's memory as the scheduler.
#include "exec/run.h"
#include "exec/source.h"
#include "levels/spec.h"
#include "support/numbers.h"
#include "support/settings.h"

#include <stdlib.h>
#include <string.h>

// For the variables whose address a task takes: each work-item has a fixed piece.
enum { LOCALS_BUDGET = 32 << 20 };
// Stands for them in pointers. No host address can equal it.
#define LOCALS_HOST_ADDRESS UINT64_C(0x7ac2000000000000)

// A reduction runs on the host, but a global that it sets lives on the device until the job ends.
typedef struct {
    void *copy;
    size_t offset; // In the memory buffer; 0 if `copy` is the global itself.
    size_t size;
} Record;

typedef struct {
    ClunkRun *run;
    ClunkSpec *spec;
    const ClunkLevelTask *task;
    Record *records;
    void **record_copies; // The reduction's data.
} Stretch;

static bool build_levels(ClunkBuild *build, const ClunkTuning *tuning, ClunkKernels *kernels)
{
    (void)tuning;
    const char *options = build->device->shares_memory ? "-DCLUNK_SHARED_MEMORY=1"
                          : build->form.is_checked     ? "-DCLUNK_SHARED_MEMORY=0 -DCLUNK_CHECKED=1"
                                                       : "-DCLUNK_SHARED_MEMORY=0";
    cl_program program = NULL;
    if (!clunk_build_module(build, options, &program))
        return false;
    if (!(kernels->levels = malloc(sizeof *kernels->levels)))
        return clunk_fail(build->error, "out of memory");
    *kernels->levels = (ClunkContext){.device = build->device, .program = program};
    return true;
}

static bool prepare_levels(ClunkRun *run, ClunkError *error)
{
    size_t largest = 0, cap = clunk_settings()->max_memory;
    for (size_t i = 0; i < run->tasks.entry_count; i++)
        largest = clunk_larger(largest, run->tasks.entries[i]->clunk_levels->clunk_locals_size);
    size_t bytes = cap && cap / 2 < LOCALS_BUDGET ? cap / 2 : LOCALS_BUDGET;
    bytes = largest == 0 ? 0 : clunk_larger(largest, bytes);

    memset(&run->status, 0, sizeof run->status);
    ClunkBuffers *buffers = run->buffers;
    bytes = clunk_round_up(bytes, CLUNK_UNIT_BYTES);
    // With shared memory the buffer has the locals all the same.
    return clunk_place_pool(run, LOCALS_HOST_ADDRESS, bytes, 0, error) &&
           clunk_buffer_reserve_parts(run->device, &buffers->memory, bytes, 0, error) &&
           clunk_buffer_reserve(run->device, &buffers->control, sizeof(ClunkControl), 0, error) &&
           clunk_buffer_clear(run->device, &buffers->control, 0, sizeof run->status, error);
}

static bool move_records(const Stretch *stretch, bool to_device, ClunkError *error)
{
    ClunkDevice *device = stretch->run->device;
    const ClunkBuffer *memory = &stretch->run->buffers->memory;
    for (unsigned i = 0; i < stretch->task->clunk_record_count; i++) {
        Record record = stretch->records[i];
        if (record.offset && !(to_device ? clunk_buffer_write(device, memory, record.offset,
                                                              record.size, record.copy, error)
                                         : clunk_buffer_read(device, memory, record.offset,
                                                             record.size, record.copy, error)))
            return false;
    }
    return true;
}

static bool before_launch(void *state, ClunkError *error)
{
    return move_records(state, true, error);
}

static bool after_launch(void *state, ClunkError *error)
{
    const Stretch *stretch = state;
    ClunkRun *run = stretch->run;
    if (!clunk_buffer_read(run->device, &run->buffers->control, 0, sizeof run->status, &run->status,
                           error))
        return false;
    if (run->status.stop)
        clunk_spec_stop(stretch->spec);
    return move_records(stretch, false, error);
}

// The first arguments of every kernel: CLUNK_PARAMETERS in runtime/kernel/levels.cl.
static void add_parameters(Stretch *stretch)
{
    ClunkRun *run = stretch->run;
    ClunkSpec *spec = stretch->spec;
    const ClunkBuffers *all = run->buffers;
    const ClunkBuffer *buffers[] = {&all->control, &all->memory, &all->directory, &all->regions};
    clunk_spec_add_value(spec, &run->launch, sizeof run->launch);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        clunk_spec_add_value(spec, (const void *)&buffers[i]->memory, sizeof(cl_mem));
    for (size_t i = 0; run->kernels->form.is_checked && i < CLUNK_MAX_PARTS - 1; i++) {
        const cl_mem *part = &all->memory.later_parts[i];
        clunk_spec_add_value(spec, (const void *)(*part ? part : &all->memory.memory),
                             sizeof(cl_mem));
    }
    clunk_spec_set_data(spec, (void *)stretch->record_copies);
    spec->hooks =
        (ClunkHooks){before_launch, after_launch, stretch, stretch->task->clunk_record_count > 0};
    spec->reserved_bytes = run->pool_bytes;
    if (stretch->task->clunk_locals_size)
        spec->max_width = run->pool_bytes / stretch->task->clunk_locals_size;
}

// 0 with shared memory.
static size_t offset_in_image(const ClunkRun *run, uintptr_t address)
{
    return run->layout ? clunk_layout_offset(run->layout, address) : 0;
}

// Records are numbers, so each fits a cell.
static void place_records(Stretch *stretch, const ClunkModule *module, uint64_t *cells)
{
    for (unsigned i = 0; i < stretch->task->clunk_record_count; i++) {
        const ClunkRecord *record = &stretch->task->clunk_records[i];
        char *global = (char *)module->clunk_objects[record->clunk_object].clunk_address +
                       record->clunk_offset;
        size_t offset = offset_in_image(stretch->run, (uintptr_t)global);
        stretch->record_copies[i] = offset ? (void *)&cells[i] : global;
        stretch->records[i] = (Record){stretch->record_copies[i], offset, record->clunk_size};
    }
}

static bool run_spec(Stretch *stretch, const ClunkEntry *entry, char *first, size_t count,
                     ClunkError *error)
{
    ClunkSpec *spec = stretch->spec;
    size_t stride = stretch->run->tasks.stride;
    char *arguments = first + sizeof(ClunkTaskHeader);
    add_parameters(stretch);
    stretch->task->clunk_specify(spec, arguments);
    char *results = malloc(count * spec->result_size + 1);
    if (!results)
        return clunk_fail(error, "out of memory");
    ClunkCode code = clunk_spec_run_roots(spec, count, stride, results);
    stretch->run->has_launched |= spec->has_launched;
    stretch->run->has_launched_tasks = stretch->run->has_launched;
    char *result = arguments + clunk_round_up(entry->clunk_arguments_size, 8);
    for (size_t i = 0; code == CLUNK_OK && i < count; i++)
        memcpy(result + i * stride, results + i * spec->result_size, entry->clunk_result_size);
    free(results);
    return code == CLUNK_OK || code == CLUNK_STOPPED ||
           clunk_fail(error, "%s", clunk_context_message(spec->context));
}

static const ClunkEntry *entry_of(const ClunkTasks *tasks, size_t task)
{
    return tasks
        ->entries[((const ClunkTaskHeader *)(tasks->records + task * tasks->stride))->entry];
}

// Consecutive tasks of one entry are the roots of one run.
static bool run_stretch(ClunkRun *run, size_t first, size_t count, ClunkError *error)
{
    const ClunkTasks *tasks = &run->tasks;
    const ClunkEntry *entry = entry_of(tasks, first);
    size_t room = entry->clunk_levels->clunk_record_count + 1;
    Record records[room];
    void *record_copies[room];
    uint64_t cells[room];
    Stretch stretch = {run, clunk_spec_create(run->kernels->levels), entry->clunk_levels, records,
                       record_copies};
    if (!stretch.spec)
        return clunk_fail(error, "out of memory");
    place_records(&stretch, entry->clunk_module, cells);
    bool has_run =
        move_records(&stretch, false, error) &&
        run_spec(&stretch, entry, tasks->records + first * tasks->stride, count, error) &&
        move_records(&stretch, true, error);
    clunk_spec_destroy(stretch.spec);
    return has_run;
}

static bool run_levels(ClunkRun *run, ClunkError *error)
{
    const ClunkTasks *tasks = &run->tasks;
    for (size_t first = 0, end = 0; end < tasks->count && !run->status.stop; first = end) {
        while (end < tasks->count && entry_of(tasks, end) == entry_of(tasks, first))
            end++;
        if (!run_stretch(run, first, end - first, error))
            return false;
    }
    return true;
}

const ClunkExecutor clunk_levels_executor = {build_levels, NULL, prepare_levels, run_levels};
