// A task that knows its worker's number cannot make way, so on a device no task of its file may
// wait for one that is in the queue.
// RUN: %clunkcc -O2 -pthread %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: env CLUNK_DEVICE=cpu CLUNK_TUNE=width=64 %t | FileCheck %s --check-prefix=RESULT
// RESULT: 256000 4096 4096 1000
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static long visits[4096], held, spun;
static atomic_int own_lock, largest;

static void visit(int count)
{
    cilk_for (int i = 0; i < count; i++)
        visits[__cilkrts_get_worker_number()]++;
}

static void acquire(void)
{
    pthread_mutex_lock(&outer);
    pthread_mutex_lock(&inner);
    pthread_mutex_unlock(&inner);
}

int main(void)
{
    // CHECK: :[[@LINE+1]]:{{.*}} warning: this cilk_for runs only on the host
    cilk_for (int i = 0; i < 128; i++) {
        acquire();
        // CHECK: :[[@LINE+1]]:{{.*}} note: it may hold a lock here
        visit(1000);
        held += 32;
        pthread_mutex_unlock(&outer);
    }
    // CHECK: :[[@LINE+2]]:{{.*}} warning: this cilk_for runs only on the host
    // CHECK: note: it may wait for another task
    cilk_for (int i = 0; i < 127; i++) {
        while (atomic_exchange(&own_lock, 1))
            continue;
        visit(1000);
        spun += i ? 32 : 64;
        own_lock = 0;
    }
    // Neither a lock that is released in time nor a lock-free update is an obstacle.
    cilk_for (int i = 1; i <= 1000; i++) {
        acquire();
        pthread_mutex_unlock(&outer);
        visit(1);
        for (int seen = largest; seen < i && !atomic_compare_exchange_weak(&largest, &seen, i);)
            continue;
    }
    long total = 0;
    for (int i = 0; i < 4096; i++)
        total += visits[i];
    printf("%ld %ld %ld %d\n", total, held, spun, largest);
}
