// A device only rounds to nearest, so under another mode a job stays on the host.
// RUN: %clunkcc %s -lm -o %t
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s
// CHECK: warning: {{.*}} only rounds to nearest; running this job on the host
// CHECK: 0x1.5555555555556p-2
#include <cilk/cilk.h>
#include <fenv.h>
#include <stdio.h>

int main(void)
{
    double numbers[2] = {3, 3};
    fesetround(FE_UPWARD);
    cilk_for (int i = 0; i < 2; i++)
        numbers[i] = 1 / numbers[i];
    printf("%a\n", numbers[1]);
}
