// --explain leads with where each function runs, and then says what would make it faster.
// RUN: %clunkcc --explain -w -fsyntax-only %s | FileCheck %s --implicit-check-not="to go faster"
// RUN: %clunkcc --explain -w -fsyntax-only -fapprox-func %s | FileCheck %s --check-prefix=APPROX
// RUN: %clunkcc --explain -w -fsyntax-only -fprofile-generate %s | FileCheck %s --check-prefix=PROFILE
// RUN: %clunkcc --explain -fsyntax-only --schedule=levels %root/docs/examples/fib.cilk \
// RUN:   | FileCheck %s --check-prefix=LEVELS
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

// LEVELS: 'fib' runs on the host's cores unless a device is named: the levels schedule needs one
// PROFILE: 'sum' runs on the host's cores: it counts for a profile
// CHECK: :[[@LINE+5]]:5: 'sum' runs on the GPU or the host's cores, whichever is faster
// CHECK-NEXT: joins: none
// CHECK-NEXT: frame: {{[0-9]+}} bytes on a device
// CHECK-NEXT: runs on warp stacks
// CHECK-NEXT: restrictions: constant spawn count kept (0 or 2), trailing sync kept, additive-style reduction kept
int sum(int n)
{
    if (n < 2)
        return n;
    int left = cilk_spawn sum(n - 1);
    int right = sum(n - 2);
    cilk_sync;
    return left + right;
}

// CHECK: 'bulky' runs on the GPU or
// CHECK-NEXT: to go faster: spare a GPU the joins
// CHECK-NEXT: to go faster: keep less in each task, which has 40{{[0-9][0-9]}} bytes
int bulky(int n)
{
    int scratch[1000];
    scratch[n] = n;
    if (n < 2)
        return n;
    int left = cilk_spawn bulky(n - 1);
    int right = bulky(n - 2);
    cilk_sync;
    return left / (right | 1) + scratch[n];
}

// CHECK: 'hasty' runs on the GPU or
// CHECK-NEXT: to go faster: do something between a spawn and its sync
int hasty(int n)
{
    int rest = 0;
    if (n > 0)
        rest = cilk_spawn hasty(n - 1);
    cilk_sync;
    return rest * 3 + 1;
}

// CHECK: 'loops' runs on the host, as a driver
void loops(double *a, int n)
{
    // CHECK: :[[@LINE+1]]:5: cilk_for runs on the GPU or the host's cores, whichever is faster
    cilk_for (int i = 0; i < n; i++)
        // CHECK: :[[@LINE+1]]:9: cilk_for runs wherever the code around it does
        cilk_for (int j = 0; j < n; j++)
            a[i * n + j] = sqrt(j);

    // APPROX: :[[@LINE+3]]:5: cilk_for runs on the GPU or the host's cores, whichever is faster
    // CHECK: :[[@LINE+2]]:5: cilk_for runs on the host's cores unless a device is named: {{.*}} libm
    // CHECK-NEXT: to go faster: {{.*}} -fapprox-func
    cilk_for (int i = 0; i < n; i++)
        a[i] = cos(i);

    // CHECK: :[[@LINE+3]]:5: cilk_for runs on the host's cores unless {{.*}} worker numbers
    // CHECK-NEXT: to go faster: remove what denies it a loop kernel
    // CHECK-NEXT: loop kernel: none, since
    cilk_for (int i = 0; i < n; i++)
        a[i] = __cilkrts_get_worker_number();

    // CHECK: :[[@LINE+2]]:5: cilk_for runs on the host's cores: 'clock' {{.*}} (line [[@LINE+3]])
    // CHECK-NEXT: to go faster: avoid the obstacle at line [[@LINE+2]]
    cilk_for (int i = 0; i < n; i++)
        a[i] = clock();
}

// RUN: %clunkcc --explain -w -fsyntax-only %root/test/threads/code-serial.c \
// RUN:   | FileCheck %s --check-prefix=SERIAL
// SERIAL-DAG: cilk_for runs on {{.*}}one of the host's cores
// SERIAL-DAG: to go faster: let the host's cores share it; they cannot, because {{.*}} (line [[#]])
// SERIAL-DAG: to go faster: rewrite the spawn at line [[#]]; on the host it is only a call, because
