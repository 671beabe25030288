// A CPU device may be remote or keep copies of buffers, and no property says so. So lend it a page
// and ask a kernel where it finds that page, which risks following no pointer.
#include "device/sharing.h"

#include "device/program.h"
#include "device/status.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };

static const char *const source =
    "kernel void report_address(global ulong *page) { *page = (ulong)page; }\n";

static bool finds_page_in_place(ClunkDevice *device, cl_kernel kernel, ClunkError *error)
{
    void *page = aligned_alloc(PAGE, PAGE);
    if (!page)
        return false;
    memset(page, 0, PAGE);
    cl_int status;
    cl_mem buffer = clunk_devices.opencl.clCreateBuffer(
        device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, PAGE, page, &status);
    if (!clunk_check(status, "clCreateBuffer", error)) {
        free(page);
        return false;
    }
    const size_t one = 1;
    cl_ulong address = 0;
    bool answered = clunk_kernel_set(kernel, 0, sizeof(cl_mem), (const void *)&buffer, error) &&
                    CLUNK_CALL(error, clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &one,
                               &one, 0, NULL, NULL) &&
                    CLUNK_CALL(error, clEnqueueReadBuffer, device->queue, buffer, CL_TRUE, 0,
                               sizeof address, &address, 0, NULL, NULL);
    bool is_same = answered && address == (uintptr_t)page;
    bool is_idle = CLUNK_CALL(error, clFinish, device->queue);
    CLUNK_RELEASE(clReleaseMemObject, buffer);
    if (is_idle) // Otherwise the kernel might yet write to it.
        free(page);
    return is_same;
}

bool clunk_device_sees_host_memory(ClunkDevice *device)
{
    ClunkError ignored;
    cl_program program;
    bool from_cache, sees = false;
    if (!clunk_program_obtain(device, &source, 1, "", &program, &from_cache, &ignored))
        return false;
    cl_kernel kernel;
    if (clunk_kernel_create(program, "report_address", &kernel, &ignored)) {
        sees = finds_page_in_place(device, kernel, &ignored);
        CLUNK_RELEASE(clReleaseKernel, kernel);
    }
    CLUNK_RELEASE(clReleaseProgram, program);
    return sees;
}
