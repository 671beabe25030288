// The spec API's contexts: a device and one built program.
#include "device/status.h"
#include "levels/spec.h"

#include <stdlib.h>

ClunkCode clunk_context_open(ClunkContext **context)
{
    ClunkContext *opened = *context = calloc(1, sizeof *opened);
    if (!opened)
        return CLUNK_ERROR_MEMORY;
    opened->device = clunk_device_open_any(&opened->error);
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

ClunkCode clunk_context_build(ClunkContext *context, const char *const *sources, unsigned count,
                              const char *options)
{
    if (!context)
        return CLUNK_ERROR_MEMORY;
    if (!context->device)
        return CLUNK_ERROR_NO_DEVICE;
    cl_program program = NULL;
    if (!clunk_program_build(context->device, sources, count, options, &program, &context->error))
        return CLUNK_ERROR_BUILD;
    if (context->program)
        CLUNK_RELEASE(clReleaseProgram, context->program);
    context->program = program;
    return CLUNK_OK;
}

const char *clunk_context_message(const ClunkContext *context)
{
    return context ? context->error.message : "out of memory";
}
