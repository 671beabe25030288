// The errno that a task sets reaches its parent by the sync, whichever thread has run it.
// RUN: %threads %s -lm | FileCheck %s
// CHECK: 64 of 64
#include <cilk/cilk.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { COUNT = 1 << 16 };
double roots[COUNT];

static void fill(int low, int high, int bad)
{
    if (high - low == 1) {
        roots[low] = sqrt(low == bad ? -1 : low);
        return;
    }
    cilk_spawn fill(low, (low + high) / 2, bad);
    fill((low + high) / 2, high, bad);
}

int main(void)
{
    int seen = 0;
    for (int bad = 5; bad < COUNT; bad += COUNT / 32) {
        errno = 0;
        fill(0, COUNT, bad);
        seen += errno == EDOM;
        errno = 0;
        cilk_for (int i = 0; i < COUNT; i++)
            roots[i] = sqrt(i == bad ? -1 : i);
        seen += errno == EDOM;
    }
    printf("%d of 64\n", seen);
}
