#define REAL double
#include "../common/integrand.h"
#include "sums.h"

static unsigned long run(int steps)
{
    static cl_kernel riemann;
    double width = UPPER_LIMIT / steps;

    if (!riemann) {
        open_device(kernel_source, SUM_OPTIONS " -DINTEGRAND=" TEXT_OF(INTEGRAND));
        riemann = new_kernel("riemann");
    }
    SET_ARGUMENT(riemann, 2, width);
    return bits_of(sum_by(riemann, steps) * width);
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, NULL, run, time_kernels);
}
