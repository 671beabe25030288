/* For programs that choose where their tasks run by making them wait. */
#define _GNU_SOURCE
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long fib(int n)
{
    if (n < 2)
        return n;
    long left = cilk_spawn fib(n - 1);
    long right = fib(n - 2);
    cilk_sync;
    return left + right;
}

/* Returns once so many have come. Even the last sleeps, so that no loop passes for a tiny one. */
static void meet(atomic_int *arrivals, int count)
{
    ++*arrivals;
    do
        usleep(200);
    while (*arrivals < count);
}

/* Runs the statement on all the workers at once. */
#define ON_EVERY_WORKER(statement) \
    do { \
        atomic_int arrivals = 0; \
        int workers = __cilkrts_get_nworkers(); \
        cilk_for (int worker = 0; worker < workers; worker++) { \
            meet(&arrivals, workers); \
            statement; \
        } \
    } while (0)

/* For a main that plays the scenes which its arguments name. */
#define SCENE(function) (strcmp(*names, #function) == 0 ? function() : (void)0)
