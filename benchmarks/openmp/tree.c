#include "../common/random.h"
#include "tasks.h"

static int child_count(unsigned long seed, int height)
{
    return height > 0 && (seed & 3) == 0 ? 1 + (seed >> 2) % 10 : 0;
}

static long tree(unsigned long seed, int height, int children)
{
    long nodes = children;

    for (int i = children; i > 0; i--) {
        unsigned long z = mix(seed, i);
        nodes += tree(z, height - 1, child_count(z, height - 1));
    }
    return nodes;
}

static void tree_tasks(unsigned long seed, int height, int children, int levels)
{
    add_to_total(levels ? children : tree(seed, height, children));
    for (int i = children; levels && i > 0; i--) {
        unsigned long z = mix(seed, i);
        int grandchildren = child_count(z, height - 1);
        if (grandchildren) {
#pragma omp task
            tree_tasks(z, height - 1, grandchildren, levels - 1);
        }
    }
}

static unsigned long run(int height)
{
    total = 0;
    WITH_THREADS tree_tasks(1, height, 64, cut_off());
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
