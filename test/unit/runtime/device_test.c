// A process opens its device once, so each case runs in a child.
#include "device/device.h"
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ClunkError error;

static void check(bool succeeded)
{
    if (!succeeded)
        fail_msg("%s", error.message);
}

static ClunkDevice *open_device(void)
{
    ClunkDevice *device = clunk_device_open_any(&error);
    check(device != NULL);
    return device;
}

static int enter(void **state)
{
    return enter_scratch_folder(state) || setenv("CLUNK_CACHE", "cache", true) ||
           setenv("CLUNK_MEMORY", "copy", true) || setenv("CLUNK_STATS", "stats.json", true);
}

static const char *scale_option = "-DSCALE=3";
static int expected_scale = 3;

static void run_a_kernel(void)
{
    static const char *const sources[] = {"#warning this must not reach stderr\n",
                                          "kernel void scale(global int *values)\n"
                                          "{ values[get_global_id(0)] *= SCALE; }\n"};
    ClunkDevice *device = open_device();
    cl_program program;
    cl_kernel kernel;
    ClunkBuffer buffer = {0};
    int values[] = {1, 2, 3, 4};
    check(clunk_program_build(device, sources, 2, scale_option, &program, &error));
    check(clunk_kernel_create(program, "scale", &kernel, &error));
    check(clunk_buffer_reserve(device, &buffer, sizeof values, 0, &error));
    check(clunk_buffer_write(device, &buffer, 0, sizeof values, values, &error));
    check(clunk_kernel_set(kernel, 0, sizeof(cl_mem), &buffer.memory, &error));
    check(clunk_kernel_launch(device, kernel, "scale", 4, 2, &error));
    check(clunk_buffer_read(device, &buffer, 0, sizeof values, values, &error));
    assert_int_equal(values[3], 4 * expected_scale);

    assert_false(clunk_kernel_create(program, "absent", &kernel, &error));
    assert_contains(error.message, "clCreateKernel failed with CL_INVALID_KERNEL_NAME");
}

static void kernels_run_and_are_cached_by_their_options(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(run_a_kernel), 0);
    assert_string_equal(read_file("stderr"), "");
    const char *stats = read_file("stats.json");
    assert_contains(stats, "\"launches\": 1,");
    assert_contains(stats, "\"bytes_to_device\": 16, \"bytes_to_host\": 16,");
    assert_contains(stats, "\"cache_hits\": 0}");
    assert_null(strstr(stats, "\"kernel_ms\": 0.000000"));

    assert_int_equal(run_in_child(run_a_kernel), 0);
    assert_contains(read_file("stats.json"), "\"cache_hits\": 1}");

    scale_option = "-DSCALE=5";
    expected_scale = 5;
    assert_int_equal(run_in_child(run_a_kernel), 0);
    assert_contains(read_file("stats.json"), "\"cache_hits\": 0}");
}

static void build_a_broken_kernel(void)
{
    const char *source = "kernel void broken(global int *out) { *out = undeclared_name; }";
    cl_program program;
    assert_false(clunk_program_build(open_device(), &source, 1, "", &program, &error));
    assert_contains(error.message, "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE");
    assert_contains(error.message, "undeclared_name");
}

static void a_failed_build_carries_its_log(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(build_a_broken_kernel), 0);
}

static void grow_a_buffer(void)
{
    ClunkDevice *device = open_device();
    ClunkBuffer buffer = {0};
    int values[] = {1, 2, 3, 4};
    check(clunk_buffer_reserve(device, &buffer, sizeof values, 0, &error));
    check(clunk_buffer_write(device, &buffer, 0, sizeof values, values, &error));
    check(clunk_buffer_reserve(device, &buffer, 1 << 20, sizeof values, &error));
    assert_false(clunk_buffer_reserve(device, &buffer, SIZE_MAX / 2, sizeof values, &error));
    assert_int_equal(buffer.size, 1 << 20);
    check(clunk_buffer_clear(device, &buffer, sizeof(int), 2 * sizeof(int), &error));
    check(clunk_buffer_read(device, &buffer, 0, sizeof values, values, &error));
    assert_memory_equal(values, ((int[]){1, 0, 0, 4}), sizeof values);
    assert_false(clunk_buffer_read(device, &buffer, buffer.size, 1, values, &error));
    clunk_buffer_release(&buffer);
    assert_null(buffer.memory);
}

static void buffers_keep_their_contents(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(grow_a_buffer), 0);
}

static void check_sharing(void)
{
    const ClunkDevice *device = open_device();
    assert_int_equal(device->shares_memory, device->is_cpu && !getenv("CLUNK_MEMORY"));
}

static void only_a_cpu_shares_memory_and_only_if_allowed(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(check_sharing), 0);
    unsetenv("CLUNK_MEMORY");
    assert_int_equal(run_in_child(check_sharing), 0);
    assert_contains(read_file("stats.json"), "\"launches\": 0,");
}

static void print_failure_twice(void)
{
    for (int i = 0; i < 2; i++) {
        assert_null(clunk_device_open_any(&error));
        fprintf(stderr, "%d: %s\n", i, error.message);
    }
}

static void a_missing_device_is_answered_with_the_list(void **state)
{
    (void)state;
    setenv("CLUNK_DEVICE", "abacus", true);
    assert_int_equal(run_in_child(print_failure_twice), 0);
    assert_contains(read_file("stderr"),
                    "1: no usable device matches CLUNK_DEVICE=abacus; the devices are:\n  0: ");
    assert_contains(read_file("stats.json"), "\"device\": \"host\"");
}

static void open_by_default(void)
{
    const ClunkDevice *device = clunk_device_open(&error);
    assert_true(!device || !device->is_cpu);
    assert_non_null(clunk_device_open_any(&error));
    assert_ptr_equal(clunk_device_open(&error), device);
}

static void open_cpu(void)
{
    const ClunkDevice *device = clunk_device_open(&error);
    assert_true(device && device->is_cpu);
}

static void jobs_get_a_cpu_device_only_by_name(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(open_by_default), 0);
    setenv("CLUNK_CANDIDATE", "cpu", true);
    assert_int_equal(run_in_child(open_cpu), 0);
}

static void open_without_opencl(void)
{
    setenv("OCL_ICD_VENDORS", "./no-vendors/", true);
    unsetenv("OCL_ICD_FILENAMES");
    print_failure_twice();
}

static void the_lack_of_an_opencl_driver_is_explained(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(open_without_opencl), 0);
    assert_contains(read_file("stderr"), "no OpenCL driver is installed");
}

static void fork_after_opening(void)
{
    open_device();
    assert_int_equal(run_in_child(print_failure_twice), 0);
}

static void a_forked_child_is_refused_the_device(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(fork_after_opening), 0);
    assert_contains(read_file("stderr"), "after a fork");
}

#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, enter, leave_scratch_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(kernels_run_and_are_cached_by_their_options),
        DEVICE_TEST(a_failed_build_carries_its_log),
        DEVICE_TEST(buffers_keep_their_contents),
        DEVICE_TEST(only_a_cpu_shares_memory_and_only_if_allowed),
        DEVICE_TEST(a_missing_device_is_answered_with_the_list),
        DEVICE_TEST(jobs_get_a_cpu_device_only_by_name),
        DEVICE_TEST(the_lack_of_an_opencl_driver_is_explained),
        DEVICE_TEST(a_forked_child_is_refused_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
