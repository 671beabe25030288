// A loop of spawns does not pile up its children or their views, even behind a slow one.
// The sanitizers keep what has been freed, and the emulator's memory would count too.
// UNSUPPORTED: sanitized, races, arm
// RUN: %clunkcc -O2 -Wno-host-only -Werror=serial-spawns -DNUMBER=long %s -o %t
// RUN: %run_threads %t | FileCheck %s
// RUN: %clunkcc -O2 -Wno-host-only -Werror=serial-spawns -DNUMBER=double %s -o %t.inexact
// RUN: env CILK_NWORKERS=3 %t.inexact | FileCheck %s
#include "Inputs/scenes.h"

#include <sys/resource.h>

// Each would take more than the allowance, if all were kept.
enum { SPAWNS = 90000, BINS = 256, ALLOWED_KILOBYTES = 30000 };

typedef struct {
    NUMBER bins[BINS];
} Histogram;

static void clear(void *view)
{
    *(Histogram *)view = (Histogram){0};
}

static void add(void *left, void *right)
{
    for (int i = 0; i < BINS; i++)
        ((Histogram *)left)->bins[i] += ((Histogram *)right)->bins[i];
}

static Histogram cilk_reducer(clear, add) histogram;

static void count(int i)
{
    if (i == 0)
        usleep(50000);
    histogram.bins[i % 3]++;
}

// It is recursive, and so no driver.
static void spawn_many(int depth)
{
    if (depth > 0) {
        spawn_many(depth - 1);
        return;
    }
    for (int i = 0; i < SPAWNS; i++)
        cilk_spawn count(i);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(void)
{
    long before = peak_kilobytes();
    for (int i = 0; i < SPAWNS; i++)
        cilk_spawn count(i);
    cilk_sync;
    spawn_many(1);
    long growth = peak_kilobytes() - before;
    // CHECK: 60000 in a bin, with 0 kB too much
    printf("%ld in a bin, with %ld kB too much\n", (long)histogram.bins[1],
           growth > ALLOWED_KILOBYTES ? growth - ALLOWED_KILOBYTES : 0);
}
