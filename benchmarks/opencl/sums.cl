// Sums in two stages. Neighbouring work-items take neighbouring terms, each work-group adds up its
// items' sums in a tree, and the host adds up the groups'. The host defines REAL and GROUP.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

void store_group_sum(REAL sum, local REAL *tree, global REAL *sums)
{
    int item = get_local_id(0);

    tree[item] = sum;
    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            tree[item] += tree[item + reach];
    }
    if (item == 0)
        sums[get_group_id(0)] = tree[0];
}

#ifdef INTEGRAND
kernel void riemann(global REAL *sums, uint steps, REAL width)
{
    local REAL tree[GROUP];
    REAL sum = 0;

    for (uint i = get_global_id(0); i < steps; i += get_global_size(0)) {
        REAL x = (i + 0.5) * width;
        sum += INTEGRAND;
    }
    store_group_sum(sum, tree, sums);
}
#else
kernel void dot_product(global float *sums, uint count, global const float *restrict x,
                        global const float *restrict y)
{
    local float tree[GROUP];
    global const float4 *x4 = (global const float4 *)x, *y4 = (global const float4 *)y;
    uint item = get_global_id(0), tail = count / 4 * 4 + item;
    float sum = tail < count ? x[tail] * y[tail] : 0;

    for (uint i = item; i < count / 4; i += get_global_size(0))
        sum += dot(x4[i], y4[i]);
    store_group_sum(sum, tree, sums);
}
#endif
