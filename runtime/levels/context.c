// The spec API's contexts: a device and one built program.
#include "device/status.h"
#include "levels/spec.h"
#include "os/process/opencl_use.h"
#include "support/recorder.h"

#include <stdlib.h>

static void open_device(void *argument)
{
    ClunkContext *context = argument;
    context->device = clunk_device_open_any(&context->error);
}

ClunkCode clunk_context_open(ClunkContext **context)
{
    ClunkContext *opened = *context = calloc(1, sizeof *opened);
    if (!opened)
        return CLUNK_ERROR_MEMORY;
    clunk_start_recording(); // Its exit handler must not pass for the OpenCL driver's.
    clunk_use_opencl(open_device, opened);
    return opened->device ? CLUNK_OK : CLUNK_ERROR_NO_DEVICE;
}

void clunk_context_close(ClunkContext *context)
{
    if (!context)
        return;
    for (size_t i = 0; i < context->arrays.count; i++)
        clunk_buffer_release(&context->arrays.items[i]);
    free(context->arrays.items);
    if (context->program)
        CLUNK_RELEASE(clReleaseProgram, context->program);
    free(context);
}

typedef struct {
    ClunkContext *context;
    const char *const *sources;
    unsigned count;
    const char *options;
    cl_program program; // NULL unless it has been built.
} Build;

static void build_program(void *argument)
{
    Build *build = argument;
    clunk_program_build(build->context->device, build->sources, build->count, build->options,
                        &build->program, &build->context->error);
}

ClunkCode clunk_context_build(ClunkContext *context, const char *const *sources, unsigned count,
                              const char *options)
{
    if (!context)
        return CLUNK_ERROR_MEMORY;
    if (!context->device)
        return CLUNK_ERROR_NO_DEVICE;
    Build build = {context, sources, count, options, NULL};
    clunk_use_opencl(build_program, &build);
    if (!build.program)
        return CLUNK_ERROR_BUILD;
    if (context->program)
        CLUNK_RELEASE(clReleaseProgram, context->program);
    context->program = build.program;
    return CLUNK_OK;
}

const char *clunk_context_message(const ClunkContext *context)
{
    return context ? context->error.message : "out of memory";
}
