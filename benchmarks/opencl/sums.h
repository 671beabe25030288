/* The host's part of sums.cl. Define REAL before including it. */
#pragma once

#include "host.h"

#define GROUP 256
#define QUOTE(text) #text
#define TEXT_OF(macro) QUOTE(macro)
#define SUM_OPTIONS "-DREAL=" TEXT_OF(REAL) " -DGROUP=" TEXT_OF(GROUP)

EMBED_KERNELS("sums.cl");

enum { GROUPS_PER_UNIT = 32 };

/* Launches a kernel whose arguments after the first two are set, and finishes its sum. */
static REAL sum_by(cl_kernel kernel, cl_uint terms)
{
    static cl_uint groups;
    static cl_mem buffer;
    static REAL *sums;
    REAL sum = 0;

    if (!buffer) {
        CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof groups, &groups, NULL));
        groups *= GROUPS_PER_UNIT;
        buffer = new_buffer(groups * sizeof *sums);
        sums = resize(NULL, groups * sizeof *sums);
    }
    SET_ARGUMENT(kernel, 0, buffer);
    SET_ARGUMENT(kernel, 1, terms);
    launch(kernel, 1, &(size_t){(size_t)groups * GROUP}, &(size_t){GROUP});
    read_buffer(buffer, sums, groups * sizeof *sums);
    for (cl_uint i = 0; i < groups; i++)
        sum += sums[i];
    return sum;
}
