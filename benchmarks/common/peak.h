/* The function that adaptive quadrature integrates from 0 to 1. It has a sharp peak at 0.3. */
#pragma once

#include <math.h>

static double f(double x)
{
    return sqrt(x) / (1e-4 + (x - 0.3) * (x - 0.3));
}
