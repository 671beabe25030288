// OpenCilk's rarer forms, without its header, on the threads and on a device.
// RUN: %compare %one_memory %s -fopencilk -Wall -Werror=serial-spawns -lopencilk -lm | FileCheck %s
#include <math.h>
#include <stdio.h>

static long twice(long n) { return 2 * n; }

static long ways(int n)
{
    if (n == 0)
        return 1;
    const long big = n >= 3 ? cilk_spawn ways(n - 3) : 0;
    long medium = -1, small;
    medium = n < 2 ? 0 : n == 2 ? cilk_spawn twice(0) : (cilk_spawn ways(n - 2));
    small = cilk_spawn(ways(n - 1));
    cilk_sync;
    return big + medium + small;
}

static void start(long *view) { *view = 0; }
static void join(long *left, long *right) { *left += *right; }
typedef void Identity(void *);
static long cilk_reducer((Identity *)start, ((void (*)(void *, void *)) & join)) count;

// From 2^24 on, the odd numbers round to even ones.
static float edge = 16777220;
static double fraction = 9.5, nothing = NAN;

static void count_iterations(void)
{
    cilk_for (int i = -3; i < fraction; i++)
        count += 1;
    cilk_for (int i = 16777210; i < edge; i++)
        count += 100;
    cilk_for (unsigned long i = 30; i >= floor(fraction); i -= 3)
        count += 10000;
    cilk_for (long i = 0; i <= nothing; i++)
        count += 1000000;
}

int main(void)
{
    long total = 0;
    cilk_scope {
        total = fraction > 0 ? cilk_spawn(ways(12)) : 0;
    }
    // CHECK: 653 ways
    printf("%ld ways\n", total);
    count_iterations();
    // CHECK: 80913
    printf("%ld\n", count);
}
