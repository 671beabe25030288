// Only gcc sees the reads between these jobs, so nothing may stay on the device.
// RUN: %clunkcc %s -o %t
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t | FileCheck %s
// CHECK: 10 20
//
// Asking for the compiler costs nothing if libclang can read the host's side.
// RUN: %clunkcc -DPLAIN --emit=%t.d %s && cat %t.d/*.spec.c | grep -q "CLUNK_[A]LLOW_RESIDENTS"
// RUN: %clunkcc --emit=%t.d %s && cat %t.d/*.spec.c | not grep "CLUNK_[A]LLOW_RESIDENTS"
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
#elif defined PLAIN
        seen[i] = cells[9];
#else
        int read(void) { return cells[9]; }
        seen[i] = read();
#endif
    }
    printf("%d %d\n", seen[0], seen[1]);
    return 0;
}
