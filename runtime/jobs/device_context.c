#include "jobs/device_context.h"

#include "jobs/adoption.h"

void clunk_lock_jobs(ClunkDeviceContext *context)
{
    CLUNK_ASSERT(!clunk_has_job_lock(context));
    pthread_mutex_lock(&context->lock);
    atomic_store_explicit(&context->lock_owner, &clunk_thread, memory_order_relaxed);
}

void clunk_unlock_jobs(ClunkDeviceContext *context)
{
    CLUNK_ASSERT(clunk_has_job_lock(context));
    atomic_store_explicit(&context->lock_owner, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&context->lock);
}

bool clunk_open_device_context(ClunkDeviceContext *context, ClunkError *error)
{
    ClunkDevice *device = clunk_device_open(error);
    if (device)
        context->device = device;
    return device != NULL;
}

void clunk_trim_device_context(ClunkDeviceContext *context)
{
    if (pthread_mutex_trylock(&context->lock) != 0)
        return;
    clunk_release_scarce_reservation(&context->buffers);
    pthread_mutex_unlock(&context->lock);
}
