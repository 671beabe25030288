// Unless the user allows it, a job that calls libm stays where its results are the C library's.
// RUN: %clunkcc -O2 -Werror %s -lm -o %t 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: env CLUNK_CANDIDATE=cpu CLUNK_CACHE=off CLUNK_REPORT=1 %t 2> %t.report | grep -x "3 2 1 4"
// RUN: FileCheck %s --check-prefix=EXACT < %t.report
//
// The option reaches a link that translates the object again.
// RUN: %clunkcc -O2 -fapprox-func -c %s -o %t.o 2>&1 | count 0
// RUN: %clunkcc %t.o -lm -o %t 2>&1 | count 0
// RUN: env CLUNK_CANDIDATE=cpu CLUNK_CACHE=off CLUNK_REPORT=1 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALLOWED --implicit-check-not=libm
// ALLOWED-COUNT-4: cilk_for in {{[a-z_]+}} threads
// RUN: %clunkcc -Ofast -fsyntax-only %s 2>&1 | count 0
// RUN: %clunkcc -ffast-math -fsyntax-only %s 2>&1 | count 0
// RUN: %clunkcc -ffast-math -fno-approx-func -fsyntax-only %s 2>&1 | FileCheck %s
#include <cilk/cilk.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

static double values[4][8];

// CHECK: [[@LINE+1]]:{{.*}} warning: a GPU may round exp2 differently{{.*}} -fapprox-func {{.*}}[-Winexact-math]
static double power(int exponent) { return exp2(exponent); }

int main(void)
{
    // EXACT: [[@LINE+1]] cilk_for in {{[a-z_]+}} threads {{.*}} without -fapprox-func
    cilk_for (int i = 0; i < 8; i++)
        // CHECK: [[@LINE+1]]:{{.*}} warning: a GPU may round log2 differently
        values[0][i] = log2(i + 1);
    // EXACT: [[@LINE+1]] cilk_for in {{[a-z_]+}} threads {{.*}} without -fapprox-func
    cilk_for (int i = 0; i < 8; i++)
        values[1][i] = power(i);
    // EXACT: [[@LINE+1]] cilk_for in {{[a-z_]+}} threads {{.*}} without -fapprox-func
    cilk_for (int i = 0; i < 8; i++)
        // CHECK: [[@LINE+1]]:{{.*}} warning: a GPU may round a function of libm differently
        values[2][i] = cabs(i * I);
    // EXACT: [[@LINE+2]] cilk_for in {{[a-z_]+}} threads
    // EXACT-NOT: libm
    cilk_for (int i = 0; i < 8; i++)
        values[3][i] = floor(sqrt(fabs(-4.0 * i)));
    printf("%g %g %g %g\n", values[0][7], values[1][1], values[2][1], values[3][4]);
}
