#include "tasks.h"

static unsigned long fib(int n)
{
    return n < 2 ? (unsigned long)n : 3 * fib(n - 1) + fib(n - 2);
}

static unsigned long fib_tasks(int n, int levels)
{
    unsigned long x, y;

    if (levels == 0 || n < 2)
        return fib(n);
#pragma omp task shared(x)
    x = fib_tasks(n - 1, levels - 1);
    y = fib_tasks(n - 2, levels - 1);
#pragma omp taskwait
    return 3 * x + y;
}

static unsigned long run(int n)
{
    WITH_THREADS total = fib_tasks(n, cut_off());
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
