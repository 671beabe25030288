#include "jobs/loading.h"

#include "exec/module.h"
#include "jobs/context.h"

ClunkLoad clunk_load_form(ClunkModule *module, ClunkForm form)
{
    ClunkError ignored;
    ClunkDeviceContext *context = &clunk_jobs.candidate;
    if (!clunk_open_device_context(context, &ignored))
        return CLUNK_LOAD_FAILED;
    ClunkBuild build = {context->device, module, form, CLUNK_IF_CACHED, .error = &ignored};
    const ClunkKernels *kernels = clunk_obtain_kernels(&build);
    if (!kernels)
        return build.is_missing ? CLUNK_LOAD_MISSING : CLUNK_LOAD_FAILED;
    clunk_lock_jobs(context);
    // A rehearsal would spoil a resident image.
    bool is_sound = clunk_journal_exists(&context->journal) ||
                    clunk_rehearse(context->device, module, kernels, &context->buffers, &ignored);
    clunk_unlock_jobs(context);
    return is_sound ? CLUNK_LOADED : CLUNK_LOAD_FAILED;
}

void clunk_load_fallback(ClunkModule *module, ClunkForm form)
{
    ClunkError ignored;
    ClunkDevice *device = clunk_jobs.candidate.device;
    if (device && clunk_may_need_form(device, module, form))
        clunk_obtain_kernels(
            &(ClunkBuild){device, module, form, CLUNK_IF_CACHED, .error = &ignored});
}
