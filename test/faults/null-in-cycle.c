// With copied memory a task goes on after a faulty read, with nonsense. No kind of cycle may then
// keep it going.
// RUN: %clunkcc %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy not %t 2>&1 | FileCheck %s
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy not %t around 2>&1 | FileCheck %s
// CHECK: clunk: error: in '{{.*}}': a task followed a null pointer
#include <cilk/cilk.h>
#include <stddef.h>

static int with_two_ways_in(const int *cell, int count)
{
    if (count)
        goto second;
first:
    count++;
second:
    if (*cell != 5)
        goto first;
    return count;
}

static int around_a_call(const int *cell, int depth)
{
    while (*cell != 5)
        if (depth > 1)
            depth = around_a_call(cell, depth - 1) * 3;
    return depth;
}

int main(int argc, char **argv)
{
    int result;
    if (argv[1])
        result = cilk_spawn around_a_call(NULL, argc - 1);
    else
        result = cilk_spawn with_two_ways_in(NULL, argc);
    cilk_sync;
    return result == 1;
}
