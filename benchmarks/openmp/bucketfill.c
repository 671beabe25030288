#include "../common/canvas.h"
#include "tasks.h"

static void fill(unsigned char *image, int side, int x, int y, int levels)
{
    static const int dx[] = {1, -1, 0, 0}, dy[] = {0, 0, 1, -1};

    image[y * side + x] = PAINT;
    for (int i = 0; i < 4; i++) {
        int next_x = x + dx[i], next_y = y + dy[i];
        if (!is_blank(image, side, next_x, next_y))
            continue;
        if (levels == 0) {
            fill(image, side, next_x, next_y, 0);
        } else {
#pragma omp task
            fill(image, side, next_x, next_y, levels - 1);
        }
    }
}

static unsigned long run(int side)
{
    WITH_THREADS fill(canvas, side, side / 2, side / 2, cut_off());
    return canvas[0];
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_canvas, run, hash_canvas);
}
