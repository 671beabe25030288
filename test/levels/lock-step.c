// A flood fill at its worst: no task sees what another paints in the same launch, as if all ran in
// lock step. Whole levels would grow with the number of shortest paths, to 10^14 tasks.
// RUN: %clunkcc -O2 %s -o %t
// RUN: %whole_pocl CLUNK_DEVICE=cpu CLUNK_MAX_MEMORY=16M %t | FileCheck %s
// CHECK: painted 2304
// CHECK: memory is bounded
#include <clunk/spec.h>
#include <stdio.h>
#include <sys/resource.h>

#ifndef SIDE
#define SIDE 48
#endif

// The last task of each launch advances the clock.
static const char *const source =
    "kernel void fill(int side, global int *image, global int *clock, uint max_tid,\n"
    "                 global const int2 *at, global char *no_result, global int *spawn,\n"
    "                 global int2 *child)\n"
    "{\n"
    "    size_t tid = get_global_id(0);\n"
    "    if (tid >= max_tid) return;\n"
    "    int2 p = at[tid];\n"
    "    int now = atomic_add(clock, 0);\n"
    "    global int *pixel = image + p.y * side + p.x;\n"
    "    if (all(p >= 0) && all(p < side) && (!*pixel || *pixel == now)) {\n"
    "        *pixel = now;\n"
    "        spawn[tid] = 1;\n"
    "        for (int i = 0; i < 4; i++)\n"
    "            child[4 * tid + i] = p + (int2)((i == 0) - (i == 1), (i == 2) - (i == 3));\n"
    "    }\n"
    "    if (atomic_inc(clock + 1) == max_tid - 1) {\n"
    "        clock[1] = 0;\n"
    "        clock[0] = now + 1;\n"
    "    }\n"
    "}\n";

static int image[SIDE * SIDE];

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

int main(void)
{
    int side = SIDE, clock[2] = {1, 0}, centre[2] = {SIDE / 2, SIDE / 2}, painted = 0;
    ClunkContext *context;
    if (clunk_context_open(&context) || clunk_context_build(context, &source, 1, NULL)) return 1;
    long before = peak_megabytes();
    ClunkSpec *spec = clunk_spec_create(context);
    clunk_spec_set_kernel(spec, "fill", 4, 0, NULL);
    clunk_spec_add_value(spec, &side, sizeof side);
    clunk_spec_add_write_buffer(spec, image, sizeof image);
    clunk_spec_add_read_buffer(spec, clock, sizeof clock);
    clunk_spec_add_argument(spec, centre, sizeof centre);
    if (clunk_spec_run(spec, NULL)) return 1;
    for (int i = 0; i < SIDE * SIDE; i++) painted += image[i] != 0;
    printf("painted %d\n", painted);
    printf("memory %s bounded\n", peak_megabytes() - before < 200 ? "is" : "was not");
    clunk_spec_destroy(spec);
    clunk_context_close(context);
    return 0;
}
