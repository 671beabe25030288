// glibc defines CMPLX for gcc alone. Unlike x + y * I, it keeps infinities and zeros as they are.
// RUN: %clunkcc --host-cc=gcc -Werror %s -lm -o %t && %run %t | FileCheck %s
// CHECK: 1 inf -0 3
#include <cilk/cilk.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

static double complex wide[2] = {CMPLX(0, 1)};
static float complex narrow[2];

int main(void)
{
    cilk_for (int i = 1; i < 2; i++) {
        wide[i] = CMPLX(i, INFINITY);
        narrow[i] = CMPLXF(-0.0, i + 2);
    }
    printf("%g %g %g %g\n", creal(wide[1]), cimag(wide[1]), crealf(narrow[1]), cimagf(narrow[1]));
}
