// Between jobs the host indexes a pointer that lies before its array, where another variable starts.
// RUN: %compare %s -O1
#include <cilk/cilk.h>
#include <stdio.h>

enum { COUNT = 8000, STEPS = 3 };

// The host compiler may lay these out in either order.
_Alignas(32) long low_first;
long low_second, low_third, below;
double values[COUNT];
long above, high_third, high_second;
_Alignas(32) long high_first;

int main(void)
{
    double *from_one = values - 1;
    for (int step = 0; step < STEPS; step++) {
        cilk_for (int i = 0; i < COUNT; i++)
            values[i] += i + below + above;
        printf("%g\n", from_one[COUNT]);
    }
}
