// Tasks on a device see the host's count and numbers below it, also after it has changed.
// RUN: %clunkcc -O2 -Werror=host-only %s -o %t
// RUN: env CLUNK_TUNE=width=100,burst=1,quantum=0,fence=0 %run %t | FileCheck %s
// CHECK:      12: set 0, then 4; 0 wrong
// CHECK-NEXT: 2: set 0, then 4; 0 wrong
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASKS = 4000 };
static unsigned counts[TASKS], numbers[TASKS];

static void run_on(const char *workers)
{
    __cilkrts_end_cilk();
    int before = __cilkrts_set_param("nworkers", workers);
    cilk_for (int i = 0; i < TASKS; i++) {
        counts[i] = __cilkrts_get_nworkers();
        numbers[i] = __cilkrts_get_worker_number();
    }
    int after = __cilkrts_set_param("nworkers", "1"), wrong = 0;
    for (int i = 0; i < TASKS; i++)
        wrong += counts[i] != strtoul(workers, NULL, 10) || numbers[i] >= counts[i];
    printf("%s: set %d, then %d; %d wrong\n", workers, before, after, wrong);
}

int main(void)
{
    run_on("12");
    run_on("2");
}
