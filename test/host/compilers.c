// Only gcc sees the reads between these jobs, so nothing may stay on the device.
// RUN: %clunkcc %s -o %t
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t | FileCheck %s
// CHECK: 10 20
//
// Asking for GNU C, which both compilers have, costs nothing.
// RUN: sed '/^#if.*clang/s/.*/#ifdef __GNUC__/' %s > %t.either.c
// RUN: %clunkcc --emit=%t.d %t.either.c && cat %t.d/*.spec.c | grep -q "CLUNK_[H]OLD"
// RUN: sed '/^#if.*clang/s/.*/#if __GNUC__ < 5/' %s > %t.either.c
// RUN: %clunkcc --emit=%t.d %t.either.c && cat %t.d/*.spec.c | not grep "CLUNK_[H]OLD"
#include <cilk/cilk.h>
#include <stdio.h>

enum { COUNT = 2000 };

static int cells[COUNT];

static void bump(void)
{
    cilk_for (int i = 0; i < COUNT; i++)
        cells[i] += i + 1;
}

int main(void)
{
    int seen[2];
    for (int i = 0; i < 2; i++) {
        bump();
#ifdef __clang__
        seen[i] = __builtin_nontemporal_load(&cells[9]);
#else
        seen[i] = cells[9];
#endif
    }
    printf("%d %d\n", seen[0], seen[1]);
    return 0;
}
