// Its jobs update memory and print, so the output shows any that is lost or runs twice.
// JOBS:      before 1
// JOBS-NEXT: cell 21
// JOBS-NEXT: after 25159684, 4096 visits
// THREADS:   threads 34317803524
#include <cilk/cilk.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 4096, THREADS = 4 };
static double cells[THREADS * COUNT];
static _Atomic long visits;

static double sum(const double *first, long count)
{
    if (count == 1)
        return *first;
    double left = cilk_spawn sum(first, count / 2);
    double right = sum(first + count / 2, count - count / 2);
    cilk_sync;
    return left + right;
}

static void advance(double *first)
{
    cilk_for (int i = 0; i < COUNT; i++)
        first[i] = 2 * first[i] + i;
}

static void run_jobs(void)
{
    cells[1] = 1;
    printf("before %.0f\n", sum(cells, COUNT));
    advance(cells);
    advance(cells);
    cilk_for (int i = 0; i < COUNT; i++)
        if (++visits && i == 7)
            printf("cell %.0f\n", cells[i]);
    printf("after %.0f, %ld visits\n", sum(cells, COUNT), visits);
}

// Neighbouring threads' parts of the array touch.
static void *run_thread(void *part)
{
    for (int turn = 0; turn < 10; turn++) {
        advance(part);
        *(double *)part = sum(part, COUNT) > 0;
    }
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, cells + i * COUNT);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("threads %.0f\n", sum(cells, THREADS * COUNT));
}

static void run_child(const char *name)
{
    int status;
    fflush(stdout);
    if (fork() == 0) {
        advance(cells);
        printf("%s child %.0f\n", name, sum(cells, COUNT));
        exit(0);
    }
    wait(&status);
    printf("%s status %d\n", name, WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        run_jobs();
    } else if (strcmp(argv[1], "threads") == 0) {
        run_threads();
    } else {
        run_child("early");
        advance(cells);
        run_child("late");
        printf("parent %.0f\n", sum(cells, COUNT));
    }
    return 0;
}
