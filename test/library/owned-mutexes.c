// Recursive and error-checking mutexes work on a device.
// RUN: %compare %s -pthread | FileCheck %s
// RUN: %clunkcc -O2 -pthread -DSERIAL_OWNER %s -o %t
// RUN: %steals %run %t | FileCheck %s --check-prefixes=CHECK,OWNER
// RUN: %portable %run %t | FileCheck %s --check-prefixes=CHECK,OWNER
// CHECK: 1200 visits, 300 sums, 0 wrong
// OWNER: 400 nested, host 0 0 1, again 2
//
// One that the operating system has a part in keeps the job on the host.
// RUN: %clunkcc -O2 -pthread -DROBUST %s -o %t
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s --check-prefix=ROBUST
// ROBUST: warning: {{.*}} robust
// ROBUST: 1200 visits, 300 sums
#define _GNU_SOURCE
#include <cilk/cilk.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, checking;
static int visits, sums, wrong;

static void visit(int depth)
{
    pthread_mutex_lock(&recursive);
    visits++;
    if (depth)
        visit(depth - 1);
    pthread_mutex_unlock(&recursive);
}

static int count(int depth)
{
    if (depth == 0)
        return 1;
    int left = cilk_spawn count(depth - 1), right = count(depth - 1);
    cilk_sync;
    return left + right;
}

static void check(void)
{
    int faults = pthread_mutex_unlock(&checking) != EPERM;
    faults += pthread_mutex_lock(&checking);
    faults += pthread_mutex_lock(&checking) != EDEADLK;
    faults += pthread_mutex_trylock(&checking) != EBUSY;
    visit(0);
    sums += count(3) == 8;
    wrong += faults;
    pthread_mutex_unlock(&checking);
}

int main(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
#ifdef ROBUST
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
#endif
    pthread_mutex_init(&checking, &attributes);
    cilk_for (int i = 0; i < 300; i++) {
        visit(2);
#ifndef ROBUST
        check();
#else
        pthread_mutex_lock(&checking);
        visit(0);
        sums++;
        pthread_mutex_unlock(&checking);
#endif
    }
    printf("%d visits, %d sums, %d wrong\n", visits, sums, wrong);

#ifdef SERIAL_OWNER
    // As in the serial elision, a holder's children and the host are the same owner.
    visits = 0;
    pthread_mutex_lock(&recursive);
    cilk_for (int i = 0; i < 20; i++) {
        pthread_mutex_lock(&recursive);
        cilk_for (int k = 0; k < 20; k++)
            visit(0);
        pthread_mutex_unlock(&recursive);
    }
    cilk_for (int i = 0; i < 1; i++)
        pthread_mutex_lock(&recursive);
    int first = pthread_mutex_unlock(&recursive), second = pthread_mutex_unlock(&recursive);
    printf("%d nested, host %d %d %d, ", visits, first, second, pthread_mutex_unlock(&recursive));
    visits = 0;
    cilk_for (int i = 0; i < 2; i++)
        visit(0);
    printf("again %d\n", visits);
#endif
}
