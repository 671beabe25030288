// Signed overflow wraps on the device under each option that makes it wrap on the host.
// RUN: %optimised %compare %s -fwrapv
// RUN: %optimised %compare %s -fno-strict-overflow
#include <cilk/cilk.h>
#include <limits.h>
#include <stdio.h>

int main(void)
{
    static int overflows[8];
    cilk_for (int i = 0; i < 8; i++)
        overflows[i] = INT_MAX - i + 5 < INT_MAX - i;
    printf("%d %d\n", overflows[4], overflows[5]);
}
