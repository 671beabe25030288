/* A midpoint Riemann sum of SIZE steps, in a reducer. */
#include "../common/integrand.h"
#include "../timing.h"
#include <cilk/cilk.h>
#include <math.h>

static void zero(void *view)
{
    *(double *)view = 0;
}

static void add(void *left, void *right)
{
    *(double *)left += *(double *)right;
}

static unsigned long run(int steps)
{
    double width = UPPER_LIMIT / steps;
    double cilk_reducer(zero, add) sum = 0;

    cilk_for (int i = 0; i < steps; i++) {
        double x = (i + 0.5) * width;
        sum += INTEGRAND;
    }
    return bits_of(sum * width);
}

int main(int argc, char **argv)
{
    answer_may_vary = !getenv("CLUNK_DEVICE"); /* The threads and a GPU group the sum differently. */
    return measure(argc, argv, NULL, run);
}
