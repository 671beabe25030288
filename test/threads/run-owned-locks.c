// As in the serial elision, a child may take again a lock that belongs to its parent's thread.
// RUN: %threads %s -pthread | FileCheck %s
// RUN: %clunkcc -O2 -pthread -Wno-host-only %s -o %t
// RUN: %run %t device | FileCheck %s --check-prefix=DEVICE
// DEVICE: xxxxxxxx
//
// A lock that the tasks cannot take again leaves them parallel.
// RUN: env CILK_NWORKERS=2 %t parallel | FileCheck %s --check-prefix=PARALLEL
// PARALLEL: met 1 1
#define _GNU_SOURCE
#include <cilk/cilk.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>

static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t ordinary = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static mtx_t standard;
static int visits;

static void visit(void)
{
    pthread_mutex_lock(&recursive);
    visits++;
    pthread_mutex_unlock(&recursive);
}

static void walk(int depth)
{
    visit();
    if (depth == 0)
        return;
    cilk_spawn walk(depth - 1);
    walk(depth - 1);
}

static int is_refused(void)
{
    int status = pthread_mutex_lock(&checking);
    if (status == 0)
        pthread_mutex_unlock(&checking);
    return status == EDEADLK;
}

static int count_refusals(int depth)
{
    if (depth == 0)
        return is_refused();
    int left = cilk_spawn count_refusals(depth - 1), right = count_refusals(depth - 1);
    cilk_sync;
    return left + right;
}

static void print_under_lock(void)
{
    flockfile(stdout);
    cilk_for (int i = 0; i < 8; i++)
        putchar('x');
    cilk_spawn putchar('y');
    cilk_spawn putchar('y');
    cilk_sync;
    putchar('\n');
    funlockfile(stdout);
}

static atomic_int arrivals;

// Neither iteration ends unless the other runs beside it.
static void meet(void)
{
    arrivals++;
    while (arrivals % 2)
        continue;
}

static void meet_under_locks(void)
{
    pthread_mutex_lock(&ordinary);
    cilk_for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&inner);
        pthread_mutex_unlock(&inner);
        meet();
    }
    pthread_mutex_unlock(&ordinary);
    printf("met %d ", arrivals == 2);
    pthread_mutex_lock(&recursive);
    flockfile(stdout);
    cilk_for (int i = 0; i < 2; i++)
        meet();
    funlockfile(stdout);
    pthread_mutex_unlock(&recursive);
    printf("%d\n", arrivals == 4);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        (strcmp(argv[1], "device") == 0 ? print_under_lock : meet_under_locks)();
        return 0;
    }
    pthread_mutex_lock(&recursive);
    cilk_spawn walk(8);
    cilk_spawn walk(8);
    cilk_sync;
    walk(8);
    pthread_mutex_unlock(&recursive);
    printf("driver %d\n", visits); // CHECK: driver 1533

    visits = 0;
    cilk_for (int i = 0; i < 20; i++) {
        while (pthread_mutex_trylock(&recursive))
            continue;
        cilk_spawn walk(2);
        cilk_for (int k = 0; k < 20; k++)
            visit();
        cilk_sync;
        pthread_mutex_unlock(&recursive);
    }
    printf("tasks %d\n", visits); // CHECK-NEXT: tasks 540

    pthread_mutex_lock(&checking);
    printf("refused %d\n", count_refusals(6)); // CHECK-NEXT: refused 64
    pthread_mutex_unlock(&checking);

    visits = 0;
    mtx_init(&standard, mtx_plain | mtx_recursive);
    mtx_lock(&standard);
    cilk_for (int i = 0; i < 100; i++) {
        mtx_lock(&standard);
        visits++;
        mtx_unlock(&standard);
    }
    mtx_unlock(&standard);
    printf("standard %d\n", visits); // CHECK-NEXT: standard 100

    print_under_lock(); // CHECK-NEXT: xxxxxxxxyy
}
