// A search that would take days ends, since the elision finds its answer early.
// RUN: %clunkcc -O2 -Wno-host-only -pthread %s -o %t
// RUN: %run_threads %t halves | FileCheck %s
// RUN: %run_threads %t siblings | FileCheck %s
// RUN: %run_threads %t loops | FileCheck %s
// CHECK: found 1000003
//
// Children that run out of turn keep their results and their views in order.
// RUN: env CILK_NWORKERS=3 %t order | FileCheck %s --check-prefix=ORDER
// ORDER: 4096 leaves, in order 1, sum 8386560
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void try(unsigned long number)
{
    if (number != 1000003)
        return;
    pthread_mutex_lock(&mutex);
    printf("found %lu\n", number);
    pthread_mutex_unlock(&mutex);
    exit(0);
}

static void halves(unsigned long low, unsigned long size)
{
    if (size == 1) {
        try(low);
        return;
    }
    cilk_spawn halves(low, size / 2);
    halves(low + size / 2, size / 2);
}

static void siblings(unsigned long low, unsigned long size)
{
    if (size == 1) {
        try(low);
        return;
    }
    for (int i = 0; i < 8; i++)
        cilk_spawn siblings(low + i * (size / 8), size / 8);
}

static void loops(unsigned long low, unsigned long size)
{
    if (size == 1) {
        try(low);
        return;
    }
    cilk_spawn loops(low, size / 4);
    cilk_for (int i = 1; i < 4; i++)
        loops(low + i * (size / 4), size / 4);
}

typedef struct {
    int first, count, is_broken;
} Series;

static void empty(void *view)
{
    *(Series *)view = (Series){0};
}

static void append(void *left_view, void *right_view)
{
    Series *left = left_view, *right = right_view;
    if (!left->count)
        left->first = right->first;
    left->is_broken |= right->is_broken || (right->count && left->first + left->count != right->first);
    left->count += right->count;
}

static Series cilk_reducer(empty, append) series;

static long dawdle(int low, int size)
{
    if (size == 1) {
        usleep(200);
        append(&series, &(Series){low, 1, 0});
        return low;
    }
    long left = cilk_spawn dawdle(low, size / 2), right = dawdle(low + size / 2, size / 2);
    cilk_sync;
    return left + right;
}

int main(int argc, char **argv)
{
    switch (argc > 1 ? argv[1][0] : 0) {
    case 'h': halves(0, 1ul << 48); break;
    case 's': siblings(0, 1ul << 48); break;
    case 'l': loops(0, 1ul << 48); break;
    }
    long sum = dawdle(0, 4096);
    printf("%d leaves, in order %d, sum %ld\n", series.count, !series.is_broken, sum);
}
