#include "../common/grids.h"
#include "host.h"

EMBED_KERNELS("heat.cl");

static unsigned long run(int side)
{
    static cl_kernel diffuse;
    static cl_mem buffers[2];
    const size_t size = sizeof *grid * side * side, group[] = {128, 2};
    size_t items[2];

    if (!diffuse) {
        open_device(kernel_source, "");
        diffuse = new_kernel("diffuse");
        buffers[0] = new_buffer(size);
        buffers[1] = new_buffer(size);
    }
    for (int i = 0; i < 2; i++)
        items[i] = (side + group[i] - 1) / group[i] * group[i];
    write_buffer(buffers[0], grid, size);
    write_buffer(buffers[1], spare, size);
    SET_ARGUMENT(diffuse, 2, side);
    for (int step = 0; step < HEAT_STEPS; step++) {
        SET_ARGUMENT(diffuse, 0, buffers[step % 2]);
        SET_ARGUMENT(diffuse, 1, buffers[1 - step % 2]);
        launch(diffuse, 2, items, group);
    }
    read_buffer(buffers[0], grid, size);
    read_buffer(buffers[1], spare, size);
    return bits_of(grid[side / 2 * side + side / 2]);
}

static unsigned long digest(int side)
{
    return time_kernels(side) + hash_grid(side);
}

int main(int argc, char **argv)
{
    return measure_in_place(argc, argv, make_grids, run, digest);
}
