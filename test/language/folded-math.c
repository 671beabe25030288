// Calls of libm that the host compiler folds have its bits on a device, and draw no warning.
// RUN: %compare %s -O2 -Werror=inexact-math
// RUN: %clunkcc --host-cc=%clang -O1 -Werror=inexact-math %s -lm -o %t && %run %t
//
// The library's pow(x, 2) is not always x * x.
// RUN: %clunkcc -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %clunkcc -fsyntax-only -O2 -fno-builtin %s 2>&1 | FileCheck %s --implicit-check-not=warning:
#include <cilk/cilk.h>
#include <math.h>
#include <stdio.h>

enum { COUNT = 5000 };

static double always(double x)
{
    return pow(x, 1) + pow(x, 0) + pow(1, x) + x / log(2) + 4 * atan(1) + cosf(0.5f) +
           exp(-sqrt(2 * M_PI)) + pow(2, 10) + log(1);
}

static double if_optimised(double x)
{
    // CHECK: [[@LINE+1]]:{{.*}} warning: a GPU may round pow differently
    double square = pow(x, 2);
    return square + pow(x, -1) + powf((float)x, 2);
}

int main(void)
{
    static double results[COUNT][2];
    cilk_for (int i = 0; i < COUNT; i++) {
        results[i][0] = always(1.0 / (i + 3));
        results[i][1] = if_optimised(i + 1.0 / (i + 3));
    }
    int different = 0;
    for (int i = 0; i < COUNT; i++)
        different += results[i][0] != always(1.0 / (i + 3)) ||
                     results[i][1] != if_optimised(i + 1.0 / (i + 3));
    printf("%d differ\n", different);
    return different != 0;
}
