// RUN: %clunkcc -Wall -Werror %s -o %t && env CLUNK_DEVICE=cpu %t | FileCheck %s
#include <clunk/spec.h>
#include <stdio.h>

static const char *const sources[] = {
    "#define STEP 1\n",
    "kernel void visit(global int *visits, uint max_tid, global const int *node,\n"
    "                  global int *result, global int *spawn, global int *child)\n"
    "{\n"
    "    size_t tid = get_global_id(0);\n"
    "    if (tid >= max_tid) return;\n"
    "    visits[node[tid]] += STEP;\n"
    "    result[tid] = node[tid];\n"
    "    if (node[tid] / 2 == 3 || node[tid] >= LIMIT) return;\n"
    "    spawn[tid] = 1;\n"
    "    child[2 * tid] = 2 * node[tid];\n"
    "    child[2 * tid + 1] = 2 * node[tid] + 1;\n"
    "}\n"};

static ClunkContext *context;
static int visits[64], root = 1;

// Not commutative, so the order of the children shows.
static void combine(void *result, const void *children, unsigned count, void *spec_to_stop)
{
    const int *child = children;
    *(int *)result += 10 * child[0] - child[count - 1];
    clunk_spec_stop(spec_to_stop);
}

static int serial(int node)
{
    if (node / 2 == 3 || node >= 16) return node;
    return node + 10 * serial(2 * node) - serial(2 * node + 1);
}

static ClunkSpec *make_spec(const char *kernel, unsigned spawn_count)
{
    ClunkSpec *spec = clunk_spec_create(context);
    clunk_spec_set_kernel(spec, kernel, spawn_count, sizeof(int), combine);
    clunk_spec_add_read_write_buffer(spec, visits, sizeof visits);
    clunk_spec_add_argument(spec, &root, sizeof root);
    return spec;
}

static void expect(ClunkCode expected, ClunkCode code)
{
    printf("%s: %s\n", code == expected ? "as expected" : "WRONG", clunk_context_message(context));
}

static void expect_of(ClunkCode expected, ClunkSpec *spec)
{
    expect(expected, clunk_spec_run(spec, NULL));
    clunk_spec_destroy(spec);
}

int main(void)
{
    if (clunk_context_open(&context) != CLUNK_OK) return 1;
    // CHECK: as expected: the context has no built sources
    expect_of(CLUNK_ERROR_SPEC, make_spec("visit", 2));
    // CHECK: as expected: {{.*}}CL_BUILD_PROGRAM_FAILURE
    // CHECK: LIMIT
    expect(CLUNK_ERROR_BUILD, clunk_context_build(context, sources, 2, NULL));
    if (clunk_context_build(context, sources, 2, "-DLIMIT=16") != CLUNK_OK) return 1;

    // CHECK: as expected: {{.*}} for 'absent'
    expect_of(CLUNK_ERROR_SPEC, make_spec("absent", 2));
    ClunkSpec *spec = make_spec("visit", 2);
    clunk_spec_add_argument(spec, &root, sizeof root);
    // CHECK: as expected: the kernel 'visit' takes 6 arguments, but its spec makes 8
    expect_of(CLUNK_ERROR_SPEC, spec);

    spec = make_spec("visit", 2);
    int result = -1;
    clunk_spec_stop(spec);
    // CHECK: as expected: the run was asked to stop
    expect(CLUNK_STOPPED, clunk_spec_run(spec, &result));
    // CHECK: result -1, visits 1 0
    printf("result %d, visits %d %d\n", result, visits[1], visits[2]);

    // The request has been used up, and each run starts from the buffer as it then is.
    // CHECK: code 0, off by 0, visits 2 1 0
    ClunkCode code = clunk_spec_run(spec, &result);
    printf("code %d, off by %d, ", code, result - serial(1));
    printf("visits %d %d %d\n", visits[1], visits[23], visits[12]);

    // Node 3 is reduced while the level of node 8 runs, so the level of node 16 never does.
    clunk_spec_set_data(spec, spec);
    // CHECK: as expected: the run was asked to stop
    expect(CLUNK_STOPPED, clunk_spec_run(spec, NULL));
    // CHECK: visits 2 1
    printf("visits %d %d\n", visits[8], visits[16]);
    clunk_spec_destroy(spec);
    clunk_context_close(context);
    return 0;
}
