#include "jobs/context.h"

#include "jobs/adoption.h"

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

void clunk_trim_device_context(void)
{
    ClunkDeviceContext *context = clunk_device_context();
    if (pthread_mutex_trylock(&context->lock) != 0)
        return;
    clunk_release_scarce_window(&context->buffers);
    pthread_mutex_unlock(&context->lock);
}
