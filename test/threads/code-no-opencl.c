// A program starts on a machine without libOpenCL.
// UNSUPPORTED: arm
// RUN: %clunkcc -O2 %s -o %t && %t | FileCheck %s --match-full-lines
// RUN: readelf -d %t | FileCheck %s --check-prefix=NEEDS --implicit-check-not=libOpenCL
// CHECK: 970299
// NEEDS: libc.so
#include <cilk/cilk.h>
#include <stdio.h>
static int cube[100];
int main(void)
{
    cilk_for (int i = 0; i < 100; i++) cube[i] = i * i * i;
    printf("%d\n", cube[99]);
}
