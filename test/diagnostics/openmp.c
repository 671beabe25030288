// OpenMP's exclusion guards a variable on the host's threads, and a device would leave it out.
// RUN: %clunkcc -O1 -fopenmp %s -o %t 2>&1 | FileCheck %s --implicit-check-not=Wrace
// RUN: env CLUNK_DEVICE=cpu CILK_NWORKERS=4 %t
#include <cilk/cilk.h>

int main(void)
{
    long sum = 0, count = 0;
    // CHECK: [[@LINE+2]]:{{.*}} warning: this cilk_for runs only on the host
    // CHECK: [[@LINE+2]]:{{.*}} note: a device has neither OpenMP's atomic nor its critical
    cilk_for (int i = 0; i < 100000; i++) {
#pragma omp atomic
        sum += i;
    }
    // CHECK: [[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < 100000; i++)
#pragma omp critical
        count++;
    return sum != 4999950000 || count != 100000;
}
