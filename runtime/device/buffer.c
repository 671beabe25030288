#include "device/device.h"

#include "device/staging.h"
#include "device/status.h"
#include "device/timing.h"
#include "device/traffic.h"
#include "support/numbers.h"
#include "support/profile.h"

static _Thread_local ClunkTraffic traffic;

ClunkTraffic clunk_thread_traffic(void)
{
    return traffic;
}

// Drivers allocate at a buffer's first use. Using it now makes a lack of memory show while the old
// buffer still exists.
static bool move_in(ClunkDevice *device, const ClunkBuffer *old, cl_mem memory, size_t kept,
                    ClunkError *error)
{
    const cl_uchar zero = 0;
    bool enqueued = kept > 0 ? CLUNK_CALL(error, clEnqueueCopyBuffer, device->queue, old->memory,
                                          memory, 0, 0, kept, 0, NULL, NULL)
                             : CLUNK_CALL(error, clEnqueueFillBuffer, device->queue, memory, &zero,
                                          sizeof zero, 0, sizeof zero, 0, NULL, NULL);
    return enqueued && CLUNK_CALL(error, clFinish, device->queue);
}

bool clunk_buffer_reserve(ClunkDevice *device, ClunkBuffer *buffer, size_t size, size_t kept,
                          ClunkError *error)
{
    if (size <= buffer->size)
        return true;
    double start_ms = clunk_profile_now();
    cl_int status;
    cl_mem memory =
        clunk_opencl.clCreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (!clunk_check(status, "clCreateBuffer", error))
        return clunk_fail(error, "%s for %zu bytes", error->message, size);
    size_t precious = buffer->precious;
    kept = clunk_smaller(clunk_larger(kept, precious), buffer->size);
    if (!move_in(device, buffer, memory, kept, error)) {
        CLUNK_RELEASE(clReleaseMemObject, memory);
        return clunk_fail(error, "%s for a new buffer of %zu bytes", error->message, size);
    }
    clunk_buffer_release(buffer);
    *buffer = (ClunkBuffer){memory, size, precious};
    clunk_profile_span("allocate", start_ms);
    return true;
}

void clunk_buffer_release(ClunkBuffer *buffer)
{
    if (buffer->memory)
        CLUNK_RELEASE(clReleaseMemObject, buffer->memory);
    *buffer = (ClunkBuffer){0};
}

bool clunk_buffer_write(ClunkDevice *device, const ClunkBuffer *buffer, size_t offset, size_t size,
                        const void *from, ClunkError *error)
{
    if (size == 0)
        return true;
    double start_ms = clunk_profile_now();
    if (!clunk_staging_write(device, buffer->memory, offset, size, from, error))
        return false;
    traffic.bytes_to_device += size;
    clunk_profile_transfer(true, size, start_ms);
    return true;
}

bool clunk_buffer_read(ClunkDevice *device, const ClunkBuffer *buffer, size_t offset, size_t size,
                       void *to, ClunkError *error)
{
    if (size == 0)
        return true;
    double start_ms = clunk_profile_now();
    if (!clunk_staging_read(device, buffer->memory, offset, size, to, error))
        return false;
    traffic.bytes_to_host += size;
    clunk_profile_transfer(false, size, start_ms);
    return clunk_timing_collect(device->timer, error);
}

bool clunk_buffer_copy(ClunkDevice *device, const ClunkBuffer *from, size_t from_offset,
                       const ClunkBuffer *to, size_t to_offset, size_t size, ClunkError *error)
{
    return size == 0 || CLUNK_CALL(error, clEnqueueCopyBuffer, device->queue, from->memory,
                                   to->memory, from_offset, to_offset, size, 0, NULL, NULL);
}

bool clunk_buffer_clear(ClunkDevice *device, const ClunkBuffer *buffer, size_t offset, size_t size,
                        ClunkError *error)
{
    const cl_uint zero = 0;
    return size == 0 || CLUNK_CALL(error, clEnqueueFillBuffer, device->queue, buffer->memory, &zero,
                                   sizeof zero, offset, size, 0, NULL, NULL);
}
