#include "exec/run.h"

#include "device/traffic.h"
#include "os/signals/interruptions.h"
#include "support/numbers.h"
#include "support/recorder.h"
#include "support/settings.h"

// Shorter launches would spend much of their time on starting and ending.
#define SHORTEST_LAUNCH_MS 1.0

// The arguments that kernels have in every form.
enum { FIXED_ARGUMENTS = 8 };

size_t clunk_directory_bytes(const ClunkModule *module)
{
    return sizeof(ClunkDirectory) + 2 * sizeof(ClunkLong) * module->clunk_used_count;
}

void clunk_use_kernels(ClunkRun *run, const ClunkKernels *kernels)
{
    run->kernels = kernels;
    run->width = kernels->width;
    run->pool_bytes = kernels->pool_bytes;
}

bool clunk_check_deadline(ClunkRun *run, ClunkError *error)
{
    bool is_late = run->deadline_ms != 0 && clunk_now_ms() >= run->deadline_ms;
    if (!is_late && (run->must_finish || !clunk_signal_stops_job()))
        return true;
    run->interruption = CLUNK_PAST_DEADLINE;
    return clunk_fail(error, "the job has passed its deadline");
}

double clunk_launch_allowance_ms(const ClunkRun *run, double usual_ms)
{
    if (run->attendant && run->attendant->launch_ms < usual_ms)
        usual_ms = run->attendant->launch_ms;
    if (run->deadline_ms == 0)
        return usual_ms;
    double left_ms = run->deadline_ms - clunk_now_ms();
    if (left_ms < SHORTEST_LAUNCH_MS)
        left_ms = SHORTEST_LAUNCH_MS;
    return left_ms < usual_ms ? left_ms : usual_ms;
}

size_t clunk_within_allowance(size_t bytes)
{
    size_t allowed = clunk_settings()->max_memory;
    return allowed ? clunk_smaller(allowed / 64 * 64, bytes) : bytes;
}

bool clunk_place_pool(ClunkRun *run, uintptr_t pool, size_t bytes, size_t kept, ClunkError *error)
{
    run->pool_bytes = bytes;
    run->launch.pool = pool;
    run->launch.pool_shift = run->pool_offset - pool;
    run->launch.pool_units = (ClunkWord)(bytes / CLUNK_UNIT_BYTES);
    run->launch.part_bytes = clunk_part_bytes(run->device);
    if (clunk_buffer_reserve_parts(run->device, &run->buffers->memory,
                                   run->device->shares_memory ? 1 : run->pool_offset + bytes, kept,
                                   error))
        return true;
    if (run->layout && (error->status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        error->status == CL_INVALID_BUFFER_SIZE))
        run->interruption = CLUNK_NO_ROOM;
    return false;
}

size_t clunk_room_for_pool(const ClunkRun *run)
{
    size_t part = clunk_part_bytes(run->device), total = run->device->global_memory;
    return clunk_smaller(part - run->pool_offset % part,
                         total > run->pool_offset ? total - run->pool_offset : part);
}

bool clunk_set_parts(const ClunkRun *run, cl_kernel kernel, ClunkError *error)
{
    const ClunkBuffer *memory = &run->buffers->memory;
    for (unsigned i = 0; run->kernels->form.is_checked && i < CLUNK_MAX_PARTS - 1; i++) {
        cl_mem part = memory->later_parts[i] ? memory->later_parts[i] : memory->memory;
        if (!clunk_kernel_set(kernel, FIXED_ARGUMENTS + i, sizeof(cl_mem), (const void *)&part,
                              error))
            return false;
    }
    return true;
}

bool clunk_set_overtime(const ClunkRun *run, cl_kernel kernel, unsigned parts, ClunkError *error)
{
    unsigned last = FIXED_ARGUMENTS + (run->kernels->form.is_checked ? CLUNK_MAX_PARTS - 1 : 0);
    ClunkWord ticks = run->must_finish ? UINT32_MAX : run->kernels->overtime / parts;
    return !run->kernels->overtime || clunk_kernel_set(kernel, last, sizeof ticks, &ticks, error);
}

bool clunk_rehearse(ClunkDevice *device, ClunkModule *module, const ClunkKernels *kernels,
                    ClunkBuffers *buffers, ClunkError *error)
{
    ClunkRun run = {.device = device, .module = module, .buffers = buffers};
    clunk_use_kernels(&run, kernels);
    clunk_set_rehearsing(true);
    bool has_run =
        clunk_buffer_reserve(device, &buffers->directory, sizeof(ClunkDirectory), 0, error) &&
        clunk_buffer_reserve(device, &buffers->regions, 1, 0, error) &&
        kernels->executor->prepare(&run, error) && kernels->executor->run(&run, error);
    clunk_set_rehearsing(false);
    return has_run;
}
