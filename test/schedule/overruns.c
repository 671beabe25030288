// A job whose loop cannot yield overruns its launch, and starts again in the preemptible form, where it
// takes many short ones. A CPU counts its ticks, so none of this depends on speed.
// RUN: %clunkcc -Werror=host-only %s -o %t && %clunkcc -O2 --serial %s -o %t.serial
// DEFINE: %{tuning} = width=2,budget=20000,burst=5000,overtime=100000
// DEFINE: %{job} = none
// DEFINE: %{run} = %t.serial %{job} > %t.expected && \
// DEFINE:   env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_TUNE=%{tuning} CLUNK_TRACE=%t.json \
// DEFINE:   %t %{job} 2>&1 | diff - %t.expected
// DEFINE: %{check} = %{run} && FileCheck %s < %t.json
// REDEFINE: %{job} = nest
// RUN: %{check}
// REDEFINE: %{job} = array
// RUN: %{check}
// REDEFINE: %{job} = from_below
// RUN: %{check}
// REDEFINE: %{job} = library
// RUN: %{check}
// REDEFINE: %{job} = tangle
// RUN: %{check}
// REDEFINE: %{job} = tail
// RUN: %{check}
// REDEFINE: %{job} = merge
// RUN: %{check}
// REDEFINE: %{job} = warp
// RUN: %{check}
// REDEFINE: %{job} = kernel
// RUN: %{check}
// REDEFINE: %{job} = team
// RUN: %{check}
// REDEFINE: %{job} = stretches
// RUN: %{check}
// REDEFINE: %{job} = held
// RUN: %{check}
// CHECK-COUNT-10: "preemptible round"
//
// Short jobs stay as they are, unless told otherwise.
// REDEFINE: %{job} = all 10
// RUN: %{run} && not grep preemptible %t.json
// REDEFINE: %{tuning} = width=2,budget=20000,burst=5000,preemptible=1
// RUN: %{run} && not grep -E '"(round|loop)"' %t.json
// RUN: %if thorough %{ %compare %s %}
#include <assert.h>
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 2048 };
static long steps = 200000;
static unsigned cells[CELLS];

static unsigned stir(unsigned x) { return x * 1664525 + 1013904223; }

// Each of its inner loops is short, and only the middle one is long.
static unsigned nest(unsigned x)
{
    for (int outer = 0; outer < 2; outer++)
        for (long middle = 0; middle < steps / 8; middle++)
            for (int inner = 0; inner < 8; inner++)
                x = stir(x);
    return x;
}

// Its bound is small, but the index does not count towards it.
static unsigned array(unsigned x)
{
    unsigned counts[32] = {0};
    for (long done = 0, state = 0; state < 1; state = ++done >= steps)
        counts[(x = stir(x)) >> 27]++;
    return counts[x >> 27];
}

static unsigned from_below(unsigned x)
{
    for (long offset = -steps; offset <= 0; offset++)
        x = 33 * x + offset;
    return x;
}

static unsigned library(unsigned x)
{
    char *text = malloc(steps + 1);
    memset(text, 'a', steps);
    text[steps] = '\0';
    printf("once %u\n", x);
    x += strlen(text);
    free(text);
    return x;
}

static unsigned tangle(unsigned x)
{
    long left = steps;
    if (x & 1)
        goto second;
first:
    x = stir(x);
second:
    x ^= x >> 7;
    if (--left > 0)
        goto first;
    return x;
}

static unsigned descend(unsigned x, long left) { return left ? descend(stir(x), left - 1) : x; }
static unsigned tail(unsigned x) { return descend(x, steps); }

static void zero(void *view) { *(unsigned *)view = 0; }
static void slow_add(void *left, void *right)
{
    *(unsigned *)left += *(unsigned *)right + nest(1) - nest(1);
}
static void note(unsigned *total, unsigned x) { *total += x; }

// Views are merged in a child's delivery.
static unsigned merge(unsigned x)
{
    if (x > 1)
        return merge(x - 1) * 3;
    unsigned cilk_reducer(zero, slow_add) total = 0;
    cilk_spawn note(&total, x);
    cilk_spawn note(&total, 2);
    total += 4;
    cilk_sync;
    return total;
}

static unsigned warp(unsigned depth)
{
    if (depth == 0)
        return nest(7);
    unsigned a = cilk_spawn warp(depth - 1);
    unsigned b = cilk_spawn warp(0);
    cilk_sync;
    return a + b;
}

static void fill(long count, long length)
{
    cilk_for (long i = 0; i < count; i++)
        for (long k = 0; k < length; k++)
            cells[i] = stir(cells[i]) + i;
}

static void team(void)
{
    cilk_for (int row = 0; row < 4; row++) {
        cells[row * 64] += row;
        cilk_for (int column = 1; column < 64; column++)
            cells[row * 64 + column] = column == 9 ? nest(cells[row * 64]) : column;
    }
}

typedef struct { int begin, end; } Stretch;
static void no_stretch(void *view) { *(Stretch *)view = (Stretch){0, 0}; }
static void join_stretches(void *left, void *right)
{
    Stretch *first = left, second = *(Stretch *)right;
    if (!first->end || !second.end) {
        *first = first->end ? *first : second;
        return;
    }
    assert(first->end == second.begin);
    first->end = second.end + (nest(second.end) == 0);
}

// A merge that overruns leaves its view half done, and no other may see that.
static void stretches(void)
{
    Stretch cilk_reducer(no_stretch, join_stretches) all = {0, 0};
    cilk_for (int i = 0; i < CELLS; i++)
        all = (Stretch){all.end ? all.begin : i, i + 1};
    cells[0] += all.end - all.begin;
}

// The cells stay on the device, so the short jobs are run again once the long one has spoilt them.
static void held(void)
{
    for (int turn = 0; turn < 4; turn++)
        cilk_for (long i = 0; i < CELLS; i++)
            for (long k = 0; k < (turn == 2 && i == 5 ? steps : 1); k++)
                cells[i] = stir(cells[i]) + i;
}

#define IS(name) (strcmp(job, #name) == 0 || strcmp(job, "all") == 0)
#define TASK(name) \
    if (IS(name)) { \
        unsigned result = cilk_spawn name(1); \
        cilk_sync; \
        printf(#name " %u\n", result); \
    }

int main(int argc, char **argv)
{
    const char *job = argc > 1 ? argv[1] : "all";
    steps = argc > 2 ? atol(argv[2]) : steps;
    TASK(nest) TASK(array) TASK(library) TASK(tangle) TASK(tail) TASK(merge) TASK(warp)
    TASK(from_below)
    if (IS(kernel))
        fill(64, steps);
    if (IS(team))
        team();
    if (IS(stretches))
        stretches();
    if (IS(held))
        held();
    unsigned digest = 0;
    for (int i = 0; i < CELLS; i++)
        digest = stir(digest) + cells[i];
    printf("cells %u\n", digest);
    return 0;
}
