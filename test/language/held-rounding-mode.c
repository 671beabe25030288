// A child that waits for its driver's sync keeps the floating-point modes of its spawn.
// RUN: %clunkcc %s -lm -o %t && %run --allow-host-jobs %t | FileCheck %s
// CHECK: 0x1.5555555555555p-2 0x1.5555555555556p-2 0x1.5555555555555p-2
#include <cilk/cilk.h>
#include <fenv.h>
#include <stdio.h>

static double inverse(double x) { return 1 / x; }

int main(void)
{
    double before = cilk_spawn inverse(3);
    fesetround(FE_UPWARD);
    double during = cilk_spawn inverse(3);
    fesetround(FE_TONEAREST);
    double after = cilk_spawn inverse(3);
    cilk_sync;
    printf("%a %a %a\n", before, during, after);
}
