#include "../common/integrand.h"
#include "../timing.h"
#include <math.h>

static unsigned long run(int steps)
{
    double width = UPPER_LIMIT / steps, sum = 0;

    answer_may_vary = 1;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 65536)
    for (int i = 0; i < steps; i++) {
        double x = (i + 0.5) * width;
        sum += INTEGRAND;
    }
    return bits_of(sum * width);
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
