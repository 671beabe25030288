// The schedule on which other tests rely does separate every spawn. Each gives the parent a new
// view, so 255 spawns make 255 merges. Some children run before their parents go on, and some after.
// RUN: %clunkcc %s -o %t
// RUN: %steals CLUNK_DEVICE=cpu %t | FileCheck %s
// CHECK: 256 leaves, 255 merges
// CHECK-NEXT: early children 1, late children 1
#include <cilk/cilk.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    int leaves, merges;
} Counts;

static void zero(void *view) { *(Counts *)view = (Counts){0}; }

static void merge(void *left, void *right)
{
    ((Counts *)left)->leaves += ((Counts *)right)->leaves;
    ((Counts *)left)->merges += ((Counts *)right)->merges + 1;
}

static Counts cilk_reducer(zero, merge) counts;
static atomic_int has_gone_on[256], is_seen[2];

static void visit(int node)
{
    if (node % 2 == 0)
        is_seen[has_gone_on[node / 2]] = 1;
    if (node >= 256) {
        counts.leaves++;
        return;
    }
    cilk_spawn visit(2 * node);
    has_gone_on[node] = 1;
    visit(2 * node + 1);
    cilk_sync;
}

int main(void)
{
    visit(1);
    printf("%d leaves, %d merges\n", counts.leaves, counts.merges);
    printf("early children %d, late children %d\n", is_seen[0], is_seen[1]);
}
