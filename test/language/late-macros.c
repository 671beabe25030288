// A name that becomes a macro later in the file keeps its meaning where it was used.
// RUN: %compare %one_memory %s | FileCheck %s
// CHECK: 10 -144 1
#include <cilk/cilk.h>
#include <stdio.h>

typedef int element;
static int scale = 2, fine_scale = 5, I = 1;
static long cells[102];
#define cells (cells + 1)

static element descend(element n)
{
    if (n < 2)
        return -n;
    element left = cilk_spawn descend(n - 1), right = descend(n - 2);
    cilk_sync;
    return left + right;
}

static void show(void)
{
    cilk_for (int i = 0; i < 100; i++)
        cells[i] = I * i * scale;
    printf("%ld %d ", cells[5], descend(12));
}

#define scale fine_scale
#define element float
#include <complex.h>

int main(void)
{
    show();
    printf("%d\n", scale == 5);
}
