#include "job_fixture.h"
#include "os/in_runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

ClunkStaticRegistry registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local ClunkError error;

static void check(bool succeeded)
{
    if (!succeeded)
        fail_msg("%s", error.message);
}

static ClunkDevice *enter_opencl(void)
{
    clunk_enter_runtime();
    ClunkDevice *device = clunk_device_open_any(&error);
    check(device != NULL);
    return device;
}

static void leave_opencl(bool succeeded)
{
    clunk_leave_runtime();
    check(succeeded);
}

__attribute__((noinline)) Job start_job(void)
{
    Job job = {.image = clunk_image_create(&registry, __builtin_frame_address(0))};
    assert_non_null(job.image);
    return job;
}

void end_job(Job *job)
{
    clunk_buffer_release(&job->buffer);
    clunk_image_destroy(job->image);
}

void close_job(Job *job, bool follow_pointers)
{
    check(clunk_image_close(job->image, follow_pointers, FIRST_OFFSET, &error));
    job->layout = *clunk_image_layout(job->image);
}

bool job_has(const Job *job, const void *start, size_t size)
{
    const ClunkPlacedRegion *region = clunk_layout_find(&job->layout, (uintptr_t)start);
    return region && (uintptr_t)start + size <= region->host.end;
}

size_t job_size(const Job *job)
{
    return job->layout.end - FIRST_OFFSET;
}

void upload_job(Job *job)
{
    ClunkDevice *device = enter_opencl();
    leave_opencl(clunk_buffer_reserve(device, &job->buffer, job->layout.end, 0, &error) &&
                 clunk_image_upload(job->image, device, &job->buffer, &error));
}

void download_job(Job *job)
{
    download_part(job, NULL, UINT64_MAX);
}

void download_part(Job *job, const void *start, size_t size)
{
    leave_opencl(clunk_image_download(job->image, enter_opencl(), &job->buffer, (uintptr_t)start,
                                      size, &error));
}

unsigned char read_on_device(Job *job, const void *address)
{
    assert_true(job_has(job, address, 1));
    unsigned char value = 0;
    size_t offset = clunk_layout_offset(&job->layout, (uintptr_t)address);
    leave_opencl(clunk_buffer_read(enter_opencl(), &job->buffer, offset, 1, &value, &error));
    return value;
}

void fill_on_device(Job *job, const void *start, unsigned char value, size_t size)
{
    assert_true(job_has(job, start, size));
    ClunkDevice *device = enter_opencl();
    unsigned char *bytes = memset(test_malloc(size), value, size);
    size_t offset = clunk_layout_offset(&job->layout, (uintptr_t)start);
    leave_opencl(clunk_buffer_write(device, &job->buffer, offset, size, bytes, &error));
    test_free(bytes);
}

unsigned char *map_fenced(size_t size)
{
    size_t fence = (size_t)getpagesize();
    unsigned char *mapping =
        mmap(NULL, size + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(mapping != MAP_FAILED);
    assert_int_equal(mprotect(mapping + fence, size, PROT_READ | PROT_WRITE), 0);
    return mapping + fence;
}
