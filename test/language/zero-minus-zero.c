// gcc 12 turns `0.0 - (double)i` into a negation, and so gets -0. A device would not, so this stays
// on the host.
// RUN: %threads %s
#include <cilk/cilk.h>
#include <stdio.h>

int main(void)
{
    static double differences[2];
    cilk_for (int i = 0; i < 2; i++)
        differences[i] = 0.0 - (double)i;
    printf("%g %g\n", differences[0], differences[1]);
}
