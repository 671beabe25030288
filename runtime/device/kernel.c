#include "device/device.h"

#include "device/status.h"
#include "device/timing.h"
#include "support/recorder.h"

bool clunk_kernel_create(cl_program program, const char *name, cl_kernel *kernel, ClunkError *error)
{
    cl_int status;
    *kernel = clunk_devices.opencl.clCreateKernel(program, name, &status);
    return clunk_check(status, "clCreateKernel", error) ||
           clunk_fail(error, "%s for '%s'", error->message, name);
}

bool clunk_kernel_set(cl_kernel kernel, unsigned index, size_t size, const void *value,
                      ClunkError *error)
{
    return CLUNK_CALL(error, clSetKernelArg, kernel, index, size, value) ||
           clunk_fail(error, "%s for argument %u", error->message, index);
}

bool clunk_kernel_limit_group(const ClunkDevice *device, cl_kernel kernel, size_t *size,
                              ClunkError *error)
{
    size_t most;
    if (!CLUNK_CALL(error, clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                    sizeof most, &most, NULL))
        return false;
    *size = most < *size ? most : *size;
    return most > 0 || clunk_fail(error, "the kernel is too large for %s", device->name);
}

bool clunk_kernel_launch(ClunkDevice *device, cl_kernel kernel, const char *name, size_t width,
                         size_t group_size, ClunkError *error)
{
    bool is_timed = clunk_is_recording();
    double queued_ms = is_timed ? clunk_now_ms() : 0;
    cl_event event = NULL;
    if (!CLUNK_CALL(error, clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &width,
                    group_size ? &group_size : NULL, 0, NULL, is_timed ? &event : NULL))
        return false;
    if (!clunk_device_thread.is_rehearsing)
        clunk_record_launch();
    return !is_timed || clunk_timing_watch(device->timer, event, name, queued_ms, error);
}
