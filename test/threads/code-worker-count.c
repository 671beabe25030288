// Programs size their tables for the number of workers that they have asked for.
// RUN: %clunkcc -O2 %s -o %t && %t | FileCheck %s --match-full-lines
// CHECK: accepted, 4 workers
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <stdio.h>

int main(void)
{
    int refused = __cilkrts_set_param("nworkers", "4");
    printf("%s, %d workers\n", refused ? "refused" : "accepted", (int)__cilkrts_get_nworkers());
}
