// Global reducers in recursions: those that need no views, beside one that does.
// RUN: %clunkcc --dump-ir=keep-totals -c %s -o %t.o | FileCheck %s
// RUN: env CLUNK_TUNE=width=7,burst=0,age=0,budget=30000 %compare %s
#include <cilk/cilk.h>
#include <limits.h>
#include <stdio.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

static void zero(void *view) { *(long *)view = 0; }
static void add(void *left, void *right) { *(long *)left += *(long *)right; }
static void no_bits(void *view) { *(unsigned *)view = 0; }
static void flip(void *left, void *right) { *(unsigned *)left ^= *(unsigned *)right; }
static void lowest(void *view) { *(int *)view = INT_MIN; }
static void larger(void *l, void *r) { *(int *)l = *(int *)l > *(int *)r ? *(int *)l : *(int *)r; }
static void highest(void *view) { *(int *)view = INT_MAX; }
static void smaller(void *l, void *r) { *(int *)l = MIN(*(int *)l, *(int *)r); }

static long cilk_reducer(zero, add) leaves = 5, cilk_reducer(zero, add) watched;
static unsigned cilk_reducer(no_bits, flip) parity = 1;
static int cilk_reducer(lowest, larger) most = INT_MIN, cilk_reducer(highest, smaller) least = 7;

// CHECK-LABEL: function walk(
// CHECK-NOT: view_by
// CHECK-DAG: clunk_total_add({{.}}, @leaves
// CHECK-DAG: clunk_total_xor({{.}}, @parity
// CHECK-DAG: clunk_total_max({{.}}, @most
// CHECK-DAG: clunk_total_min({{.}}, @least
// CHECK-NOT: view_by
static void walk(int depth, unsigned state)
{
    if (depth == 0) {
        int score = (int)(state % 100003) - 200000;
        leaves++;
        leaves -= score;
        parity ^= state;
        if (score > most)
            most = score;
        least = MIN(least, score);
        return;
    }
    cilk_spawn walk(depth - 1, state * 69069 + 1);
    walk(depth - 1, state * 1664525 + 7);
}

static long fib(int n)
{
    if (n < 2)
        return n;
    long first = cilk_spawn fib(n - 1), second = fib(n - 2);
    cilk_sync;
    return 2 * first - second;
}

// It reads its reducer, so that needs views, which it keeps while functions without any run.
// CHECK-LABEL: function watch(
// CHECK: view_by_add(@watched
static long watch(int depth, int is_top)
{
    watched += depth;
    if (depth == 0)
        return 0;
    cilk_spawn watch(depth - 1, 0);
    watched += 3;
    long aside = cilk_spawn fib(8);
    watched += fib(7);
    watch(depth - 1, 0);
    cilk_sync;
    watched += aside;
    return is_top ? watched : 0;
}

int main(void)
{
    for (int depth = 0; depth < 16; depth += 5) {
        walk(depth, 1);
        printf("%ld %u %d %d %ld\n", leaves, parity, most, least, watch(depth / 2, 1));
    }
}
