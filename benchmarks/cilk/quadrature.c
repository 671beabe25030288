/* Adaptive trapezoid quadrature of a function with a sharp peak, to a tolerance of 10^-size. */
#include "../common/peak.h"
#include "../timing.h"
#include <cilk/cilk.h>
#include <math.h>

static double integrate(double a, double b, double fa, double fb, double tolerance)
{
    double middle = (a + b) / 2, fm = f(middle);
    double whole = (fa + fb) * (b - a) / 2, halves = (fa + 2 * fm + fb) * (b - a) / 4;

    if (fabs(whole - halves) < tolerance)
        return halves;
    double left = cilk_spawn integrate(a, middle, fa, fm, tolerance);
    double right = integrate(middle, b, fm, fb, tolerance);
    cilk_sync;
    return left + right;
}

static unsigned long run(int digits)
{
    return bits_of(integrate(0, 1, f(0), f(1), pow(10, -digits)));
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
