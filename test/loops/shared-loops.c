// Serial loops over columns, which a GPU shares out if their iterations prove independent.
// work-groups.test runs this; a CPU leaves such loops alone.
// RUN: %clunkcc -fsyntax-only --explain %s | FileCheck %s
// RUN: %compare %s
#include <cilk/cilk.h>
#include <stdio.h>

#ifndef SIDE
#define SIDE 300
#endif

static unsigned one[SIDE][SIDE + 2], other[SIDE][SIDE + 2], *rows[SIDE];

static void show(const char *name)
{
    unsigned hash = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE + 2; j++)
            hash = hash * 31 + one[i][j] * 7 + other[i][j];
    printf("%s %u\n", name, hash);
}

// Whether the iterations are independent depends on the arguments.
static void blend(const unsigned *from, int n, int shift, int stride)
{
    // CHECK: [[@LINE+1]]:5: cilk_for
    cilk_for (int i = 0; i < n; i++)
        for (int j = 1; j <= n; j++)
            rows[i][j * stride] = 3 * from[i * (n + 2) + j + shift] + j;
    // CHECK: loop kernel: over 2 levels
}

static void multiply(unsigned *product, const unsigned *left, const unsigned *right, int n)
{
    // CHECK: [[@LINE+1]]:5: cilk_for
    cilk_for (int i = 0; i < n; i++)
        for (int j = i / 8; j < n; j++) {
            unsigned sum = 1;
            for (int k = 0; k < 3; k++)
                sum += left[i * (n + 2) + k * 7] * right[k * n + j];
            product[i * (n + 2) + j] = sum;
        }
    // CHECK: loop kernel: over 2 levels
}

// The loops over columns differ in length, and one is inside a loop that all work-items run.
static void accumulate(unsigned *product, const unsigned *left, const unsigned *right, int n)
{
    // CHECK: [[@LINE+1]]:5: cilk_for
    cilk_for (int i = 0; i < n; i++) {
        for (int j = 0; j < n + 2; j++)
            product[i * (n + 2) + j] ^= j;
        for (int k = 0; k < 3; k++) {
            unsigned factor = left[i * (n + 2) + k * 7];
            for (int j = 0; j < n; j++)
                product[i * (n + 2) + j] = 5 * product[i * (n + 2) + j] + factor * right[k * n + j];
        }
    }
    // CHECK: loop kernel: over 2 levels
}

static void prefix_sums(void)
{
    // CHECK: [[@LINE+1]]:5: cilk_for
    cilk_for (int i = 0; i < SIDE; i++) {
        unsigned sum = 0;
        for (int j = 0; j < SIDE; j++)
            other[i][j] = sum += one[i][j];
    }
    // CHECK: loop kernel: over 1 level
}

// `before` has one assignment, but is read a turn later.
static void shift_by_turns(void)
{
    // CHECK: [[@LINE+1]]:5: cilk_for
    cilk_for (int i = 0; i < SIDE; i++) {
        int before;
        for (int turn = 0; turn < 3; turn++) {
            if (turn)
                for (int j = 0; j < SIDE; j++)
                    one[i][j + 1] += one[i][j + 1 + before - turn];
            before = turn;
        }
    }
    // CHECK: loop kernel: over 1 level
}

int main(void)
{
    static unsigned weights[3 * SIDE];
    for (int i = 0; i < SIDE; i++) {
        rows[i] = one[i];
        for (int j = 0; j < SIDE + 2; j++)
            weights[(i + j) % (3 * SIDE)] = other[i][j] = i * 101 + j * j;
    }
    blend(other[0], SIDE, 1, 1);
    show("apart");
    for (int shift = -1; shift <= 1; shift++) {
        blend(one[0], SIDE, shift, 1);
        show("in place");
    }
    blend(other[0], SIDE, 0, 0);
    show("one column");
    multiply(other[0], one[0], weights, SIDE);
    show("product");
    multiply(one[0], one[0], weights, SIDE);
    show("product in place");
    accumulate(other[0], one[0], weights, SIDE);
    show("accumulated");
    accumulate(one[0], one[0], weights, SIDE);
    show("accumulated in place");
    prefix_sums();
    show("sums");
    shift_by_turns();
    show("turns");
}
