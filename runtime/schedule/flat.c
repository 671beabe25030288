#include "schedule/flat.h"

#include "kernel/flat.h"
#include "schedule/source.h"
#include "schedule/tuning.h"
#include "support/profile.h"
#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// The pool's size bears on how a loop is cut, so it must not depend on earlier jobs.
enum { POOL_BYTES = 64 << 20, GPU_ITEMS_PER_UNIT = 2048, MAX_SLICE_GROWTH = 64 };

typedef struct ClunkFlatLoop {
    const ClunkEntry *entry;
    unsigned group_size;
    double slice_ms;
    bool has_fence;
    // The first of each pair trusts the pointers that the plan has checked; the second is wary.
    cl_program *programs, own_programs[2];
    cl_kernel variants[2];
    // The next job is likely to be like the last, and so can be launched without a look at its
    // plan.
    ClunkFlatStatus last;
    ClunkWord tiles_per_launch;
} ClunkFlatLoop;

static ClunkBuffer status_buffer, plan_buffer;
static void *pool_window; // Host addresses for the pool; with shared memory, the pool itself.

static unsigned groups_at_once(const ClunkDevice *device, const ClunkFlatLoop *loop)
{
    bool is_wide = !device->is_cpu && loop->group_size < GPU_ITEMS_PER_UNIT;
    return device->compute_units * (is_wide ? GPU_ITEMS_PER_UNIT / loop->group_size : 1);
}

static bool build(ClunkDevice *device, ClunkFlatLoop *loop, bool is_wary, ClunkError *error)
{
    if (loop->variants[is_wary])
        return true;
    char options[512], name[32];
    snprintf(options, sizeof options,
             "-DCLUNK_FLAT -DCLUNK_SHARED_MEMORY=%d -DCLUNK_CPU=%d -DCLUNK_NVIDIA=%d "
             "-DCLUNK_COHERENT=%d -DCLUNK_GROUP_SIZE=%u -DCLUNK_WARY=%d -DCLUNK_UNITS=%u "
             "-DCLUNK_GROUPS=%u",
             device->shares_memory, device->is_cpu, device->is_nvidia, loop->has_fence,
             loop->group_size, is_wary, device->compute_units, groups_at_once(device, loop));
    snprintf(name, sizeof name, "clunk_loop_%u", loop->entry->clunk_point);
    // Programs and their kernels last as long as the process.
    cl_program *program = &loop->programs[is_wary];
    return (*program ||
            clunk_build_module(device, loop->entry->clunk_module, options, program, error)) &&
           clunk_kernel_create(*program, name, &loop->variants[is_wary], error);
}

bool clunk_flat_build(ClunkDevice *device, const ClunkEntry *entry, const ClunkFlatLoop *sibling,
                      ClunkFlatLoop **built, ClunkError *error)
{
    ClunkTuning tuning = clunk_choose_tuning(device, entry->clunk_module, 0);
    if (!tuning.flat)
        return true;
    ClunkFlatLoop *loop = *built = malloc(sizeof *loop);
    if (!loop)
        return clunk_fail(error, "out of memory");
    *loop = (ClunkFlatLoop){.entry = entry,
                            .group_size = tuning.flat,
                            .slice_ms = 1e-3 * tuning.slice,
                            .has_fence = tuning.fence,
                            .programs = sibling ? sibling->programs : loop->own_programs};
    return build(device, loop, false, error);
}

static size_t within_allowance(size_t bytes)
{
    size_t allowed = clunk_settings()->max_memory;
    return allowed && allowed < bytes ? allowed / 64 * 64 : bytes;
}

bool clunk_flat_prepare(ClunkRun *run, ClunkError *error)
{
    if (!pool_window) {
        void *window = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (window == MAP_FAILED)
            return clunk_fail(error, "no address space is left for a loop's pool");
        pool_window = window;
    }
    ClunkDevice *device = run->device;
    ClunkLaunch *launch = &run->launch;
    run->pool_bytes = within_allowance(POOL_BYTES);
    launch->memory_size = run->pool_offset + run->pool_bytes;
    launch->pool_host = (uintptr_t)pool_window;
    launch->pool = device->shares_memory ? launch->pool_host : CLUNK_DEVICE_BASE + run->pool_offset;
    launch->pool_units = (ClunkWord)(run->pool_bytes / CLUNK_UNIT_BYTES);
    return clunk_buffer_reserve(device, &run->buffers->memory,
                                device->shares_memory ? 1 : launch->memory_size, run->pool_offset,
                                error) &&
           clunk_buffer_reserve(device, &status_buffer, sizeof(ClunkFlatStatus), 0, error) &&
           clunk_buffer_reserve(device, &plan_buffer, sizeof(ClunkPlan), 0, error);
}

static bool set_arguments(const ClunkRun *run, cl_kernel kernel, ClunkError *error)
{
    const ClunkBuffers *all = run->buffers;
    const cl_mem buffers[] = {status_buffer.memory, plan_buffer.memory,  plan_buffer.memory,
                              all->memory.memory,   all->objects.memory, all->regions.memory};
    bool is_set = clunk_kernel_set(kernel, 0, sizeof run->launch, &run->launch, error);
    for (unsigned i = 0; is_set && i < sizeof buffers / sizeof(cl_mem); i++)
        is_set = clunk_kernel_set(kernel, i + 2, sizeof(cl_mem), (const void *)&buffers[i], error);
    return is_set;
}

static bool launch(const ClunkRun *run, cl_kernel kernel, ClunkSlice slice, size_t groups,
                   ClunkError *error)
{
    static const char *const names[] = {
        [CLUNK_PLAN] = "plan", [CLUNK_RUN] = "loop", [CLUNK_DELIVER] = "reduce"};
    size_t size = run->kernels->flat->group_size;
    return clunk_kernel_set(kernel, 1, sizeof slice, &slice, error) &&
           clunk_kernel_launch(run->device, kernel, names[slice.phase], groups * size, size, error);
}

// Launches the next tiles of a loop that is expected to have this status.
static bool launch_slice(const ClunkRun *run, const ClunkFlatStatus *expected, ClunkError *error)
{
    ClunkFlatLoop *loop = run->kernels->flat;
    ClunkSlice slice = {.phase = CLUNK_RUN,
                        .first = expected->tiles_done,
                        .end = expected->tiles_done + loop->tiles_per_launch,
                        .earlier_claims = expected->claims,
                        .most_iterations = expected->iterations > UINT64_MAX / 2
                                               ? UINT64_MAX
                                               : 2 * expected->iterations};
    size_t groups =
        (slice.end < expected->tile_count ? slice.end : expected->tile_count) - slice.first;
    if (loop->group_size == 1 && groups > run->device->compute_units)
        groups = run->device->compute_units;
    cl_kernel kernel = loop->variants[expected->is_doubtful];
    if (!launch(run, kernel, slice, groups, error))
        return false;
    slice.phase = CLUNK_DELIVER;
    return !expected->reduces || launch(run, kernel, slice, 1, error);
}

// No launch should run long, or it would trip a display's watchdog.
static void fit_slices_to_time(const ClunkRun *run, ClunkWord tiles, double elapsed_ms)
{
    ClunkFlatLoop *loop = run->kernels->flat;
    double growth = loop->slice_ms / (elapsed_ms + 1e-6);
    double fitting = tiles * (growth < MAX_SLICE_GROWTH ? growth : MAX_SLICE_GROWTH);
    unsigned least = groups_at_once(run->device, loop) * (run->device->is_cpu ? 4 : 1);
    loop->tiles_per_launch = fitting > least ? (ClunkWord)fitting : least;
}

static bool hand_to_scheduler(ClunkRun *run, ClunkError *error)
{
    const ClunkKernels *kernels =
        clunk_general_kernels(run->device, run->kernels->flat->entry->clunk_module, error);
    if (!kernels)
        return false;
    run->kernels = kernels;
    run->width = kernels->width;
    run->pool_bytes = kernels->pool_bytes;
    // The image is in place, so the buffer must not have to grow.
    size_t size = run->pool_offset + within_allowance(run->pool_bytes + 4096);
    return (run->device->shares_memory || clunk_buffer_reserve(run->device, &run->buffers->memory,
                                                               size, run->pool_offset, error)) &&
           clunk_rounds_prepare(run, error) && clunk_rounds_run(run, error);
}

static bool use_variant(const ClunkRun *run, bool is_wary, ClunkError *error)
{
    ClunkFlatLoop *loop = run->kernels->flat;
    return build(run->device, loop, is_wary, error) &&
           set_arguments(run, loop->variants[is_wary], error);
}

bool clunk_flat_run(ClunkRun *run, ClunkError *error)
{
    ClunkFlatLoop *loop = run->kernels->flat;
    ClunkFlatStatus status = loop->last;
    status.tiles_done = status.claims = 0;
    // A rehearsal has no loop to plan, and a delivery of no tiles does nothing.
    if (run->launch.task_count == 0)
        return use_variant(run, false, error) &&
               launch(run, loop->variants[0], (ClunkSlice){.phase = CLUNK_DELIVER}, 1, error) &&
               clunk_buffer_read(run->device, &status_buffer, 0, sizeof status, &status, error);
    if (!loop->tiles_per_launch)
        fit_slices_to_time(run, 0, 0);
    if (!use_variant(run, status.is_doubtful, error) ||
        !launch(run, loop->variants[status.is_doubtful], (ClunkSlice){.phase = CLUNK_PLAN}, 1,
                error))
        return false;
    do {
        ClunkFlatStatus before = status;
        double start_ms = clunk_profile_now();
        if ((status.tile_count && !launch_slice(run, &before, error)) ||
            !clunk_buffer_read(run->device, &status_buffer, 0, sizeof status, &status, error))
            return false;
        if (status.tiles_done > before.tiles_done)
            fit_slices_to_time(run, status.tiles_done - before.tiles_done,
                               clunk_profile_now() - start_ms);
        // The other variant is not needed if the job ends here.
        status.is_doubtful &= !status.stop && status.tile_count;
        if (status.is_doubtful != before.is_doubtful &&
            !use_variant(run, status.is_doubtful, error))
            return false;
    } while (!status.stop && status.tiles_done < status.tile_count);
    loop->last = status;
    run->status = (ClunkStatus){.stop = status.stop, .stop_address = status.stop_address};
    return !status.is_declined || hand_to_scheduler(run, error);
}
