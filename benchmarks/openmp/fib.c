#include "tasks.h"

static long fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void fib_tasks(int n, int levels)
{
    for (; levels > 0 && n >= 2; n -= 2, levels--) {
#pragma omp task
        fib_tasks(n - 1, levels - 1);
    }
    add_to_total(fib(n));
}

static unsigned long run(int n)
{
    total = 0;
    WITH_THREADS fib_tasks(n, cut_off());
    return total;
}

int main(int argc, char **argv)
{
    return measure(argc, argv, NULL, run);
}
