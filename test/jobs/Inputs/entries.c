// The module that steps.c drives.
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>

int calls, steps = 100000;

int fib(int n)
{
    if (n < 2)
        return n;
    int first = cilk_spawn fib(n - 1);
    int second = fib(n - 2);
    cilk_sync;
    return first + second;
}

static unsigned scramble(unsigned value)
{
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < steps; i++)
            value = value * value + 1;
    return value;
}

// Its helper overruns a launch that is watched closely.
int grind(int n)
{
    if (n < 2)
        return ++calls + (scramble(__cilkrts_get_worker_number()) == 3);
    int result = cilk_spawn grind(n - 1);
    cilk_sync;
    return 2 * result;
}

int run_both(int n)
{
    return fib(n) + grind(n);
}
