// One work-item for each point. Rows start at x = 0, edge included, so that loads are aligned.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

kernel void diffuse(global const double *restrict from, global double *restrict to, int side)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * side + x;

    if (x > 0 && x < side - 1 && y > 0 && y < side - 1)
        to[at] = 0.6 * from[at] +
                 0.1 * (from[at - side] + from[at + side] + from[at - 1] + from[at + 1]);
}
