#define REAL float
#include "../common/vectors.h"
#include "sums.h"

static unsigned long run(int count)
{
    static cl_kernel dot;
    static cl_mem x, y;
    size_t size = count * sizeof(float);

    if (!dot) {
        open_device(kernel_source, SUM_OPTIONS);
        dot = new_kernel("dot_product");
        x = new_buffer(size);
        y = new_buffer(size);
        SET_ARGUMENT(dot, 2, x);
        SET_ARGUMENT(dot, 3, y);
    }
    write_buffer(x, xs, size);
    write_buffer(y, ys, size);
    return bits_of(sum_by(dot, count));
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_vectors, run, time_kernels);
}
