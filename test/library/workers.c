// A strand has its worker's slot to itself, even while it waits for a lock.
// RUN: %compare %s | FileCheck %s
// RUN: env CLUNK_TUNE=width=100,burst=1,quantum=0,fence=0 %compare %one_memory %s
// CHECK: 1999000 1999000, 0 clashes
#include <cilk/cilk.h>
#include <cilk/cilk_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

int main(void)
{
    unsigned count = __cilkrts_get_nworkers();
    struct slot {
        long sum;
        int current, clashes;
    } *slots = calloc(count, sizeof *slots);
    long locked = 0, sum = 0;
    cilk_for (int i = 0; i < 2000; i++) {
        unsigned self = __cilkrts_get_worker_number();
        struct slot *slot = &slots[self % count];
        slot->current = i;
        pthread_mutex_lock(&mutex);
        locked += i;
        pthread_mutex_unlock(&mutex);
        slot->clashes += slot->current != i || self != __cilkrts_get_worker_number() ||
                         self >= __cilkrts_get_nworkers();
        slot->sum += i;
    }
    int clashes = 0;
    for (unsigned i = 0; i < count; i++)
        sum += slots[i].sum, clashes += slots[i].clashes;
    printf("%ld %ld, %d clashes\n", sum, locked, clashes);
}
