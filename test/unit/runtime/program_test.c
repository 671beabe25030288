// Builds for an NVIDIA device, through a mock of its OpenCL driver whose assembly text is the
// source.
#include "device/context.h"
#include "device/device.h"
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

struct _cl_program {
    char *text;
};

static int live_programs, compilations, reads;

static cl_program create(const char *text, size_t size, cl_int *status)
{
    cl_program program = malloc(sizeof *program);
    program->text = strndup(text, size);
    live_programs++;
    *status = CL_SUCCESS;
    return program;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    compilations++;
    return create(strings[0], strlen(strings[0]), errcode_ret);
}

static cl_program create_with_binary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    return create((const char *)binaries[0], lengths[0], errcode_ret);
}

// Hiding the products gets rid of dp2a, but not of dp4a.
static cl_int build_program(cl_program program, cl_uint num_devices,
                            const cl_device_id *device_list, const char *options,
                            void (*pfn_notify)(cl_program, void *), void *user_data)
{
    assert_contains(options, "-cl-fp32-correctly-rounded-divide-sqrt");
    char *sum = strstr(program->text, "dp2a");
    if (sum && strstr(options, "-DCLUNK_HIDE_PRODUCTS"))
        memset(sum, ' ', strlen("dp2a"));
    return CL_SUCCESS;
}

static cl_int get_program_info(cl_program program, cl_program_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    size_t size = strlen(program->text) + 1;
    if (param_name == CL_PROGRAM_BINARY_SIZES) {
        *(size_t *)param_value = size;
    } else {
        memcpy(*(char **)param_value, program->text, size);
        reads++;
    }
    return CL_SUCCESS;
}

static cl_int release_program(cl_program program)
{
    free(program->text);
    free(program);
    live_programs--;
    return CL_SUCCESS;
}

// Every property is zero or empty.
static cl_int answer(size_t size, void *value, size_t *needed)
{
    if (value)
        memset(value, 0, size);
    if (needed)
        *needed = 1;
    return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info param_name,
                              size_t param_value_size, void *param_value,
                              size_t *param_value_size_ret)
{
    return answer(param_value_size, param_value, param_value_size_ret);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info param_name,
                                size_t param_value_size, void *param_value,
                                size_t *param_value_size_ret)
{
    return answer(param_value_size, param_value, param_value_size_ret);
}

// NOLINTEND(misc-unused-parameters)

#define HEADING "// CLUNK_HIDE_PRODUCTS\n.address_size 64\n"

static ClunkError error;

// Returns the program's text, or NULL.
static const char *build(const char *source)
{
    static char text[1024];
    ClunkDevice device = {.is_nvidia = true, .has_exact_division = true};
    cl_program program;
    compilations = reads = 0;
    bool is_built = clunk_program_build(&device, &source, 1, "", &program, &error);
    assert_int_equal(live_programs, is_built);
    if (!is_built)
        return NULL;
    strncpy(text, program->text, sizeof text - 1);
    release_program(program);
    return text;
}

static void build_each_kind(void)
{
    setenv("CLUNK_CACHE", "cache", true);
    assert_string_equal(build(HEADING "add.s32"), HEADING "add.s32");
    assert_int_equal(compilations, 1);
    assert_int_equal(reads, 1);

    for (int is_cached = 0; is_cached < 2; is_cached++) {
        const char *text = build(HEADING "dp2a.lo;\nneg.s16 %rs1, %rs2;\n");
        assert_contains(text, "mul.lo.s16");
        assert_null(strstr(text, "dp2a"));
        assert_int_equal(compilations, is_cached ? 0 : 2);
    }

    for (int attempt = 0; attempt < 2; attempt++) {
        assert_null(build(HEADING "dp4a.s32"));
        assert_contains(error.message, "sum of products");
    }
    assert_null(build("neg.s16 %rs1, %rs2;\n"));
    assert_contains(error.message, "negation");

    // A source of the user's, through the spec API, may mean its dot products.
    assert_string_equal(build("dp4a.s32"), "dp4a.s32");
}

static void only_sound_text_is_run_or_kept(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(build_each_kind), 0);
}

int main(void)
{
    clunk_devices.opencl = (ClunkOpenCL){.clCreateProgramWithSource = create_with_source,
                                         .clCreateProgramWithBinary = create_with_binary,
                                         .clBuildProgram = build_program,
                                         .clGetProgramInfo = get_program_info,
                                         .clReleaseProgram = release_program,
                                         .clGetDeviceInfo = get_device_info,
                                         .clGetPlatformInfo = get_platform_info};
    const struct CMUnitTest tests[] = {SCRATCH_TEST(only_sound_text_is_run_or_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
