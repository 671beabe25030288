/* Two random vectors. Their signs are mixed, or a serial sum of floats would stop growing. */
#pragma once

#include "../timing.h"
#include "random.h"

static float *xs, *ys;

static void make_vectors(int count)
{
    fill_randomly(xs = resize(xs, count * sizeof *xs), count, 1);
    fill_randomly(ys = resize(ys, count * sizeof *ys), count, 2);
}
