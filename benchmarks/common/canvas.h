/* A square image, blank but for a scattering of dots that a fill must go around. */
#pragma once

#include "../timing.h"
#include "random.h"

enum { BLANK, DOT, PAINT };

static unsigned char *canvas;

static void make_canvas(int side)
{
    canvas = resize(canvas, (size_t)side * side);
    for (int i = 0; i < side * side; i++)
        canvas[i] = mix(4, i) % 16 ? BLANK : DOT;
    canvas[side / 2 * side + side / 2] = BLANK;
}

static int is_blank(const unsigned char *image, int side, int x, int y)
{
    return x >= 0 && x < side && y >= 0 && y < side && image[y * side + x] == BLANK;
}

static unsigned long hash_canvas(int side)
{
    return hash_of(canvas, (size_t)side * side);
}
