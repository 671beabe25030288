// A thread that is cancelled between two jobs passes no guard, yet its cleanup handler and the thread
// that joins it see what the jobs have written.
// REQUIRES: thorough
// RUN: %clunkcc -O2 -pthread %s -o %t
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t | FileCheck %s
// CHECK: cleanup 1{{$}}
// CHECK: joined 1{{$}}
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>

enum { COUNT = 100000 };

static int cells[COUNT], at_cleanup;

static void look(void *unused) { at_cleanup = cells[COUNT / 2]; }

static void work(void)
{
    for (int step = 0; step < 5; step++) {
        cilk_for (int i = 0; i < COUNT; i++)
            cells[i]++;
        printf("step\n");
        fflush(stdout);
    }
}

static void *drive(void *unused)
{
    pthread_cleanup_push(look, NULL);
    pthread_cancel(pthread_self());
    work();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, drive, NULL);
    pthread_join(thread, NULL);
    printf("cleanup %d\njoined %d\n", at_cleanup, cells[COUNT / 2]);
}
