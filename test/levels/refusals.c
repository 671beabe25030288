// These keep the three restrictions, but a level cannot express them.
// RUN: %clunkcc --strict -fsyntax-only %s
// RUN: not %clunkcc --schedule=levels -fsyntax-only %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
#include <cilk/cilk.h>
#include <stdio.h>

struct link { const int *value; };
static int *same(int *pointer) { return pointer; }
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

void passes_local(const int *above, int n)
{
    int mine = *above + 1;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} a pointer to a parent's local
    if (n) cilk_spawn passes_local(same(&mine), n - 1);
}

void wraps_local(struct link above, int n)
{
    int mine = *above.value + 1;
    struct link link = {&mine};
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} a pointer to a parent's local
    if (n) cilk_spawn wraps_local(link, n - 1);
}

static long disguise(const struct link *link) { return (long)link->value ^ 1; }

void disguises_local(long above, int n)
{
    int mine = n;
    struct link link = {&mine};
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} a pointer to a parent's local
    if (n) cilk_spawn disguises_local(disguise(&link), n - 1);
}

// What comes through a pointer, or from comparing one, is no address.
void keeps_local(long above, int n)
{
    int mine[2] = {n, 1}, *last = same(mine) + 1;
    if (n) cilk_spawn keeps_local(*last + (last - mine) + (last != mine), mine[0] - 1);
}

void stores_local(struct link *links, int n)
{
    int mine = *links->value + 1;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} a pointer to a parent's local
    links[1].value = &mine;
    if (n) cilk_spawn stores_local(links + 1, n - 1);
}

int reads_late(int *a, int n)
{
    if (n == 0) return *a = 7;
    int below = cilk_spawn reads_late(a, n - 1);
    cilk_sync;
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} memory that the children may write
    return below + *a;
}

int has_two_reductions(int n)
{
    int a, b;
    if (n < 2) return n;
    a = cilk_spawn has_two_reductions(n - 1);
    b = cilk_spawn has_two_reductions(n - 2);
    if (n % 2) { cilk_sync; return a + b; }
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} a reduction that depends on the way
    cilk_sync;
    return a > b ? a : b;
}

void recurses_plainly(int *a, int n)
{
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} the plain recursion of 'factorial'
    a[n] = factorial(n);
    if (n) cilk_spawn recurses_plainly(a, n - 1);
}

void has_an_array(int *a, int n)
{
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} variable-length array
    int scratch[n + 1];
    a[n] = scratch[n] = n;
    if (n) cilk_spawn has_an_array(a, n - 1);
}

void prints(int n)
{
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} this use of the C library
    printf("%d\n", n);
    if (n) cilk_spawn prints(n - 1);
}

void driver(int *a)
{
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} error: {{.*}} cannot express a cilk_for
    cilk_for (int i = 0; i < 9; i++) a[i] = i;
}
