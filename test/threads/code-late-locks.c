// In the serial elision a child has finished before its parent takes a lock and syncs.
// RUN: %clunkcc -O2 %s -o %t 2>&1 | FileCheck %s --check-prefix=BUILD --implicit-check-not=warning:
// RUN: %run_threads %t | FileCheck %s
// CHECK: child, parent
// CHECK-NEXT: 44 visits
#include <cilk/cilk.h>
#include <pthread.h>
#include <semaphore.h>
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

static void enter_if(int is_shared)
{
    if (is_shared)
        enter();
}

static void leave_if(int is_shared)
{
    if (is_shared)
        leave();
}

static int visit_carefully(int is_shared)
{
    if (pthread_mutex_trylock(&mutex) && pthread_mutex_lock(&mutex))
        return -1;
    visits++;
    leave();
    enter_if(is_shared);
    leave();
    enter();
    leave_if(is_shared);
    return 0;
}

// So does one that is tried, checked, or taken in each of several rounds.
static void visit_in_rounds(int is_shared)
{
    for (int round = 0; round < 2; round++) {
        cilk_spawn visit();
        visit_carefully(is_shared);
        if (is_shared)
            enter();
        if (is_shared)
            leave();
        cilk_sync;
    }
}

// These hold it at the sync only on some paths.
static void lock_sometimes(int is_shared)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    if (is_shared)
        enter();
    cilk_sync;
    visits++;
    if (is_shared)
        leave();
}

static void lock_in_helper(int is_shared)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    enter_if(is_shared);
    cilk_sync;
    visits++;
}

static void try_lock(void)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    while (pthread_mutex_trylock(&mutex))
        continue;
    cilk_sync;
    visits++;
    leave();
}

static void unlock_sometimes(int is_brief)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    enter();
    visits++;
    if (is_brief)
        leave();
    cilk_sync;
    if (!is_brief)
        leave();
}

static void change_locks(void)
{
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first);
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    enter();
    pthread_mutex_unlock(&first);
    cilk_sync;
    visits++;
    leave();
}

static int enter_unless(int is_bad)
{
    enter();
    if (is_bad)
        leave();
    return !is_bad;
}

static void lock_and_check(int is_bad)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    if (!enter_unless(is_bad))
        return;
    cilk_sync;
    visits++;
    leave();
}

static void (*take)(void) = enter, (*release)(void) = leave;

static void lock_by_pointer(void)
{
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit();
    take();
    cilk_sync;
    visits++;
    release();
}

static sem_t turn;

static void visit_in_turn(void)
{
    sem_wait(&turn);
    visits++;
    sem_post(&turn);
}

static void lock_semaphore(void)
{
    sem_init(&turn, 0, 1);
    // BUILD-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} only a call
    cilk_spawn visit_in_turn();
    sem_wait(&turn);
    cilk_sync;
    visits++;
    sem_post(&turn);
}

// One that is only a child's signal is no cause.
static void await_signal(void)
{
    sem_init(&turn, 0, 0);
    cilk_spawn sem_post(&turn);
    sem_wait(&turn);
    cilk_sync;
}

static void take_turns(void)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    // A lock from before the spawn is no cause.
    pthread_mutex_lock(&own);
    cilk_spawn visit();
    visit();
    cilk_sync;
    pthread_mutex_unlock(&own);
}

int main(void)
{
    print();
    descend(20);
    visit_twice(1);
    visit_in_rounds(1);
    lock_sometimes(1);
    lock_in_helper(1);
    leave();
    try_lock();
    unlock_sometimes(0);
    change_locks();
    lock_and_check(0);
    lock_by_pointer();
    lock_semaphore();
    await_signal();
    take_turns();
    printf("%d visits\n", visits);
}
