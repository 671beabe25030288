/* Adaptive trapezoid quadrature of a function with a sharp peak, to a tolerance of 10^-size. */
#include "timing.h"
#include <cilk/cilk.h>
#include <math.h>

static double f(double x)
{
    return sqrt(x) / (1e-4 + (x - 0.3) * (x - 0.3));
}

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
    return (unsigned long)(1e15 * integrate(0, 1, f(0), f(1), pow(10, -digits)));
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
