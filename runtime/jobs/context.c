#include "jobs/context.h"

ClunkDeviceContext *clunk_device_context(void)
{
    static ClunkDeviceContext context = {.lock = PTHREAD_MUTEX_INITIALIZER};
    return &context;
}

ClunkDeviceContext *clunk_open_device_context(ClunkError *error)
{
    ClunkDevice *device = clunk_device_open(error);
    if (!device)
        return NULL;
    ClunkDeviceContext *context = clunk_device_context();
    context->device = device;
    return context;
}
