#include "exec/run.h"

#include "exec/module.h"
#include "os/interruptions.h"
#include "support/profile.h"

// Shorter launches would spend much of their time on starting and ending.
#define SHORTEST_LAUNCH_MS 1.0

void clunk_use_kernels(ClunkRun *run, const ClunkKernels *kernels)
{
    run->kernels = kernels;
    run->width = kernels->width;
    run->pool_bytes = kernels->pool_bytes;
}

const ClunkKernels *clunk_kernels_for_run(ClunkRun *run, ClunkForm form, ClunkError *error)
{
    ClunkBuild build = {run->device, run->module, form, run->effort, .error = error};
    const ClunkKernels *kernels = clunk_obtain_kernels(&build);
    if (build.is_missing) {
        run->interruption = CLUNK_FORM_MISSING;
        run->missing_form = form;
    }
    return kernels;
}

bool clunk_check_deadline(ClunkRun *run, ClunkError *error)
{
    bool is_late = run->deadline_ms != 0 && clunk_profile_now() >= run->deadline_ms;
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
    double left_ms = run->deadline_ms - clunk_profile_now();
    if (left_ms < SHORTEST_LAUNCH_MS)
        left_ms = SHORTEST_LAUNCH_MS;
    return left_ms < usual_ms ? left_ms : usual_ms;
}

bool clunk_set_overtime(const ClunkRun *run, cl_kernel kernel, unsigned parts, ClunkError *error)
{
    enum { LAST_ARGUMENT = 8 };
    ClunkWord ticks = run->must_finish ? UINT32_MAX : run->kernels->overtime / parts;
    return !run->kernels->overtime ||
           clunk_kernel_set(kernel, LAST_ARGUMENT, sizeof ticks, &ticks, error);
}

bool clunk_rehearse(ClunkDevice *device, ClunkModule *module, const ClunkKernels *kernels,
                    ClunkBuffers *buffers, ClunkError *error)
{
    ClunkRun run = {.device = device, .module = module, .buffers = buffers};
    clunk_use_kernels(&run, kernels);
    clunk_profile_rehearse(true);
    bool has_run = clunk_buffer_reserve(device, &buffers->objects, 1, 0, error) &&
                   clunk_buffer_reserve(device, &buffers->regions, 1, 0, error) &&
                   kernels->executor->prepare(&run, error) && kernels->executor->run(&run, error);
    clunk_profile_rehearse(false);
    return has_run;
}
