/* Two random square matrices by rows, and room for their product. */
#pragma once

#include "../timing.h"
#include "random.h"

enum { SMALL_BLOCK = 16 };

static float *left, *right, *product;

static void make_matrices(int side)
{
    size_t size = sizeof(float) * side * side;

    if (side & (side - 1)) {
        fputs("the size must be a power of two\n", stderr);
        exit(2);
    }
    fill_randomly(left = resize(left, size), side * side, 1);
    fill_randomly(right = resize(right, size), side * side, 2);
    memset(product = resize(product, size), 0, size);
}

static unsigned long hash_product(int side)
{
    return hash_of(product, sizeof(float) * side * side);
}
