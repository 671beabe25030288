/* The host side of the hand-written kernels. As in the Cilk programs, a timed run starts and ends
   with the data in memory from malloc, and the first also opens the device and builds the kernel.
   The variable DEVICE_NAME gives part of the device's name; without it, the first GPU is used. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include "../timing.h"
#include <CL/cl.h>

/* Defines `kernel_source` as the text of a file. */
#define EMBED_KERNELS(path) \
    __asm__(".pushsection .rodata\nkernel_source: .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char kernel_source[]

#define CHECK(call) check(call, #call)
#define SET_ARGUMENT(kernel, index, value) \
    CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

enum { MAX_DEVICES = 16, MAX_LAUNCHES = 1024 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_event launches[MAX_LAUNCHES];
static int launch_count;
static double least_kernel_ms = 1e30;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: OpenCL error %d\n", what, status);
        exit(1);
    }
}

static cl_device_id find_device(const char *wanted)
{
    cl_platform_id platforms[MAX_DEVICES];
    cl_device_id devices[MAX_DEVICES];
    cl_uint platform_count, count;
    char name[256];

    CHECK(clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < MAX_DEVICES; p++) {
        cl_device_type type = wanted ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_GPU;
        if (clGetDeviceIDs(platforms[p], type, MAX_DEVICES, devices, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++) {
            CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
            if (!wanted || strstr(name, wanted))
                return devices[d];
        }
    }
    fprintf(stderr, "no OpenCL device: %s\n", wanted ? wanted : "a GPU");
    exit(1);
}

static void print_kernel_time(void)
{
    printf("{\"kernel_ms\": %.6f}\n", least_kernel_ms);
}

static void open_device(const char *source, const char *options)
{
    static char log[16384];
    cl_int status;

    device = find_device(getenv("DEVICE_NAME"));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "clCreateCommandQueue");
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "the kernel does not build:\n%s\n", log);
        exit(1);
    }
    atexit(print_kernel_time);
}

static cl_kernel new_kernel(const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "clCreateKernel");
    return kernel;
}

static cl_mem new_buffer(size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

static inline void write_buffer(cl_mem buffer, const void *from, size_t size)
{
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, from, 0, NULL, NULL));
}

static void read_buffer(cl_mem buffer, void *to, size_t size)
{
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
}

static void launch(cl_kernel kernel, int dimensions, const size_t *items, const size_t *group)
{
    check(launch_count < MAX_LAUNCHES ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "too many launches");
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, items, group, 0, NULL,
                                 &launches[launch_count++]));
}

/* Adds up a run's launches. Serves as the `digest` of measure_in_place, which is not timed. */
static unsigned long time_kernels(int size)
{
    cl_ulong start, end, nanoseconds = 0;

    while (launch_count > 0) {
        cl_event event = launches[--launch_count];
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, 0));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, 0));
        CHECK(clReleaseEvent(event));
        nanoseconds += end - start;
    }
    if (nanoseconds / 1e6 < least_kernel_ms)
        least_kernel_ms = nanoseconds / 1e6;
    return 0;
}
