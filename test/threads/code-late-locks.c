// In the serial elision a child has finished before its parent takes a lock and syncs.
// RUN: %clunkcc -O2 %s -o %t 2>&1 | FileCheck %s --check-prefix=BUILD --implicit-check-not=warning:
// RUN: %run_threads %t | FileCheck %s
// CHECK: child, parent
// CHECK-NEXT: 22 visits
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int visits;

static void enter(void) { pthread_mutex_lock(&mutex); }
static void leave(void) { pthread_mutex_unlock(&mutex); }

static void visit(void)
{
    enter();
    visits++;
    leave();
}

static void print(void)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call, because its parent goes on to take a lock
    cilk_spawn printf("child, ");
    flockfile(stdout);
    cilk_sync;
    puts("parent");
    funlockfile(stdout);
}

// BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: 'descend' runs only on the host
static void descend(int depth)
{
    if (depth == 0)
        return;
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn descend(depth - 1);
    enter();
    cilk_sync;
    visits++;
    leave();
}

// A lock that is released before the sync leaves the child parallel.
static void visit_twice(int is_shared)
{
    cilk_spawn visit();
    if (is_shared)
        enter();
    visits++;
    if (is_shared)
        leave();
    cilk_sync;
}

int main(void)
{
    print();
    descend(20);
    visit_twice(1);
    printf("%d visits\n", visits);
}
