// A lock may be held across a parallel loop, whose tasks must then get past those that wait.
// RUN: %compare %s -pthread
// RUN: env CLUNK_TUNE=width=7,burst=1,quantum=0,fence=0 %compare %one_memory %s -pthread
//
// A job stays on the host while another thread could be using its mutex.
// RUN: %clunkcc -O2 %s -pthread -o %t
// RUN: env CLUNK_DEVICE=cpu %t live 2>&1 | FileCheck %s
// CHECK: warning: {{.*}} with another thread; running this job on the host
// CHECK: 5300 visits
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    pthread_mutex_t mutex;
    long cells[16];
} Table;

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int visits;

static void visit(void)
{
    while (pthread_mutex_trylock(&counting))
        continue;
    visits++;
    pthread_mutex_unlock(&counting);
}

static long fill(int count)
{
    Table table = {.cells = {0}};
    pthread_mutex_init(&table.mutex, NULL);
    cilk_for (int i = 0; i < count; i++) {
        pthread_mutex_lock(&table.mutex);
        cilk_for (int k = 0; k < 16; k++)
            table.cells[k] += i * k;
        pthread_mutex_unlock(&table.mutex);
        visit();
    }
    pthread_mutex_destroy(&table.mutex);
    return table.cells[3] + table.cells[15];
}

static void *compete(void *waits)
{
    for (int i = 0; i < 5000; i++)
        visit();
    if (waits)
        pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, compete, words[1]);
    if (count == 1)
        pthread_join(thread, NULL);
    long sums[3];
    cilk_for (int i = 0; i < 3; i++)
        sums[i] = fill(50 + 50 * i);
    if (count > 1)
        pthread_barrier_wait(&barrier);
    printf("%d visits, %ld %ld %ld\n", visits, sums[0], sums[1], sums[2]);
}
