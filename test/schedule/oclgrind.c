// Oclgrind checks every access while frames move. The only races are on the round's counters, which
// a worker reads to learn whether others are idle. Oclgrind 21.10 never finishes the optimised kernel.
// REQUIRES: oclgrind
// RUN: %clunkcc -w %s -o %t
// RUN: %portable CLUNK_DEVICE=gpu CLUNK_MAX_MEMORY=1M oclgrind --data-races --max-errors 100000 \
// RUN:   --build-options "-cl-opt-disable -Dalways_inline=noinline" %t 2> %t.log | FileCheck %s
// CHECK: 21 -0x1.2aaaaaaaaaaaap-2 7 28
// RUN: %python %root/test/support/judge_oclgrind.py < %t.log
#include <cilk/cilk.h>
#include <stdio.h>

enum { COUNT = 8 };
static long cells[COUNT];

static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }

static long leaves(int n)
{
    if (n < 2)
        return 1;
    long left = cilk_spawn leaves(n - 1);
    long right = leaves(n - 2);
    cilk_sync;
    return left + right;
}

static void halve(long *first, int count, double *out)
{
    double parts[2];
    if (count == 1) {
        *first = first - cells;
        *out = *first / 3.0;
        return;
    }
    cilk_spawn halve(first, count / 2, parts);
    halve(first + count / 2, count / 2, parts + 1);
    cilk_sync;
    *out = parts[0] - parts[1] / 2;
}

int main(void)
{
    long cilk_reducer(zero, add) sum = 0;
    double difference;
    halve(cells, COUNT, &difference);
    cilk_for (int i = 0; i < COUNT; i++)
        sum += cells[i];
    printf("%ld %a %ld %ld\n", leaves(7), difference, cells[COUNT - 1], sum);
}
