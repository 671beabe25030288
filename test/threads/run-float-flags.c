// The runtime's own arithmetic raises none of the program's floating-point flags, and clears none.
// RUN: %clunkcc -O2 %s -lm -o %t
// RUN: %t | FileCheck %s
// RUN: %run_threads %t | FileCheck %s
// RUN: env -u CLUNK_DEVICE CLUNK_REPORT=1 CLUNK_STATS=%t.json %t | FileCheck %s
// RUN: env CLUNK_MOVE=3 %t | FileCheck %s
#include <cilk/cilk.h>
#include <fenv.h>
#include <stdio.h>

enum { COUNT = 100000 };
static int cells[COUNT];

static int fib(int n)
{
    if (n < 2)
        return n;
    int first = cilk_spawn fib(n - 1);
    int second = fib(n - 2);
    cilk_sync;
    return first + second;
}

static int compute(void)
{
    for (int round = 0; round < 3; round++)
        cilk_for (int i = 0; i < COUNT; i++)
            cells[i] += i % 7;
    int first = cilk_spawn fib(20);
    int second = cilk_spawn fib(19);
    cilk_sync;
    return fib(cells[COUNT - 1]) + first + second;
}

int main(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    int result = compute();
    // CHECK: 11090, flags 0
    printf("%d, flags %d\n", result, fetestexcept(FE_ALL_EXCEPT));
    feraiseexcept(FE_INVALID);
    result = compute();
    // CHECK-NEXT: 57314, kept 1
    printf("%d, kept %d\n", result, fetestexcept(FE_ALL_EXCEPT) == FE_INVALID);
}
