// A large file has a kernel for each partition of its entries, and one for a job that mixes them.
// RUN: %compare %s | FileCheck %s
// CHECK: left 89, right 144, both 233, rows 3 6
//
// RUN: rm -rf %t.out && %clunkcc --emit %t.out %s
// RUN: FileCheck %s --check-prefix=ENTRIES < %t.out/partitions.spec.c
// ENTRIES-DAG: "left", /* start and partition */ {{[0-9]+}}, 1,
// ENTRIES-DAG: "right", /* start and partition */ {{[0-9]+}}, 2,
// ENTRIES-DAG: "main_loop", /* start and partition */ {{[0-9]+}}, 3,
// RUN: FileCheck %s --check-prefix=KERNEL < %t.out/partitions.cl
// KERNEL: #if CLUNK_IN_PARTITIONS(0x2)
// KERNEL-NEXT: LEFT_
#include <cilk/cilk.h>
#include <stdio.h>

#define FOUR(code) code code code code
#define STIR(x) FOUR(FOUR(FOUR(x ^= 1; x ^= 2; x ^= 4; x ^= 8;)))

static int left(int n)
{
    if (n < 2)
        return n;
    STIR(n)
    int a = cilk_spawn left(n - 1), b = left(n - 2);
    cilk_sync;
    return a + b;
}

static int right(int n)
{
    if (n < 2)
        return n;
    STIR(n)
    int a = cilk_spawn right(n - 1), b = right(n - 2);
    cilk_sync;
    return a + b;
}

int main(void)
{
    printf("left %d, ", left(11));
    printf("right %d, ", right(12));
    int a = cilk_spawn left(11), b = cilk_spawn right(12);
    cilk_sync;
    int rows[2];
    cilk_for (int i = 0; i < 2; i++)
        rows[i] = right(4) * (i + 1);
    printf("both %d, rows %d %d\n", a + b, rows[0], rows[1]);
}
