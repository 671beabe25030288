// Deterministic random numbers are those of the serial elision, however the program is run.
// RUN: %compare %one_memory %s -O1 -Wall -Wextra -Wshadow -Wpedantic -Werror -Wno-error=serial-spawns | FileCheck %s
// RUN: %clunkcc --serial %s -o %t && %t > %t.serial
// RUN: %clunkcc -fsanitize=cilk %s -o %t && %t | diff - %t.serial
// RUN: %if thorough %{ %clunkcc -fcilktool=cilkscale %s -o %t && env CILKSCALE_OUT=%t.csv %t | diff - %t.serial %}
// RUN: %if thorough %{ %clunkcc %s -o %t && %steals %run %t | diff - %t.serial %}
// RUN: %if thorough %{ env CLUNK_DEVICE=cpu CLUNK_MOVE=7 %t | diff - %t.serial %}
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 4000 };
static uint64_t numbers[CAPACITY];

static void draw(uint64_t *into) { *into = __cilkrts_get_dprand(); }
static uint64_t *draw_through(uint64_t **into) { return draw(*into), *into; }

static void draw_none(void)
{
    cilk_for (int i = 0; i < 3; i++)
        (void)i;
}
static void pass_time(void) { draw_none(); }

// Fills 6 * (2^(depth + 1) - 1) numbers.
static int tree(uint64_t *into, int depth)
{
    int size = 6 * ((1 << depth) - 1);
    draw(into);
    const int left = depth ? cilk_spawn tree(into + 6, depth - 1) : 0;
    cilk_spawn { into[1] = __cilkrts_get_pedigree().rank + __cilkrts_get_pedigree().parent->rank + 1; }
    pass_time();
    uint64_t *third = cilk_spawn draw_through((uint64_t *[]){into + 2}), *fourth = into + 3;
    draw(fourth);
    int right = depth ? tree(into + 6 + size, depth - 1) : 0;
    cilk_for (uint64_t *at = into + 5; at > into + 3; at--)
        draw(at);
    cilk_sync;
    return left + right + (third == into + 2);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// The checksum is for the comparison with the elision.
static void report(const char *name, int count)
{
    uint64_t sum = 0;
    int repeats = 0, ones = 0;
    for (int i = 0; i < count; i++) {
        sum = sum * 31 + numbers[i];
        ones += __builtin_popcountll(numbers[i]);
    }
    qsort(numbers, count, sizeof *numbers, compare);
    for (int i = 1; i < count; i++)
        repeats += numbers[i] == numbers[i - 1];
    printf("%s: %d repeats, %.0f bits set, %" PRIx64 "\n", name, repeats, (double)ones / count, sum);
}

static void sweep(int rows, int stride)
{
    cilk_for (int row = rows - 1; row >= 0; row--)
        cilk_for (int at = 0; at < 10 * stride; at += stride)
            draw(&numbers[row * 10 + at / stride]);
}

int main(void)
{
    int nodes = tree(numbers, 7);
    draw(&numbers[6 * nodes]);
    report("tree", 6 * nodes + 1);
    // CHECK: tree: 0 repeats, 32 bits set

    sweep(100, 3);
    report("nest", 1000);
    // CHECK: nest: 0 repeats, 32 bits set

    for (int i = 0; i < 250; i++) {
        cilk_spawn draw(&numbers[2 * i]);
        draw(&numbers[2 * i + 1]);
    }
    cilk_sync;
    numbers[500] = __cilkrts_get_pedigree().rank;
    __cilkrts_bump_worker_rank();
    numbers[501] = __cilkrts_get_pedigree().rank;
    report("children", 502);
    // CHECK: children: 0 repeats, 32 bits set
}
