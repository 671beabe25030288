#include "tasks.h"

static unsigned all;

static long queens(unsigned columns, unsigned left, unsigned right)
{
    long count = columns == all;

    for (unsigned open = all & ~(columns | left | right); open; open &= open - 1) {
        unsigned bit = open & -open;
        count += queens(columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return count;
}

static void queens_tasks(unsigned columns, unsigned left, unsigned right, int levels)
{
    if (levels == 0 || columns == all) {
        add_to_total(queens(columns, left, right));
        return;
    }
    for (unsigned open = all & ~(columns | left | right); open; open &= open - 1) {
        unsigned bit = open & -open;
#pragma omp task
        queens_tasks(columns | bit, (left | bit) << 1, (right | bit) >> 1, levels - 1);
    }
}

static unsigned long run(int n)
{
    all = (1u << n) - 1;
    total = 0;
    WITH_THREADS queens_tasks(0, 0, 0, cut_off());
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
