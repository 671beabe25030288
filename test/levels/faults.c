// RUN: %clunkcc --schedule=levels %s -o %t
// RUN: not env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t odd 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: env CLUNK_DEVICE=host %t odd | FileCheck %s --check-prefix=HOST
// NULL: error: in 'sum': a task followed a null pointer
// ODD: warning: in 'sum': a task made a misaligned access{{.*}} on the host
// ODD: sum 4
// HOST: sum 4
#include <cilk/cilk.h>
#include <stdio.h>

int sum(const int *a, int n)
{
    if (n == 1) return *a;
    int left = cilk_spawn sum(a, n / 2);
    int right = sum(a + n / 2, n / 2);
    cilk_sync;
    return left + right;
}

int main(int argc, char **argv)
{
    static int words[5] = {256, 256, 256, 256, 256};
    printf("sum %d\n", sum(argc > 1 ? (int *)((char *)words + 1) : NULL, 4));
    return 0;
}
