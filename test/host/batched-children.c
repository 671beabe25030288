// Children that are batched for a device have run by the time that their driver leaves.
// RUN: %clunkcc -O2 -w %s -o %t
// DEFINE: %{held} = %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy %t
// RUN: %{held} exit | FileCheck %s
// RUN: %{held} jump | FileCheck %s
// RUN: %{held} fork | FileCheck %s
// RUN: %{held} thread | FileCheck %s
// CHECK: 55 89
// CHECK-NOT: 0
#include <cilk/cilk.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long results[2];
static jmp_buf escape;

static long fib(int n)
{
    if (n < 2)
        return n;
    long first = cilk_spawn fib(n - 1);
    long second = fib(n - 2);
    cilk_sync;
    return first + second;
}

static void store(long *result, int n) { *result = fib(n); }
static void print(void) { printf("%ld %ld\n", results[0], results[1]); }

static void leave(char way)
{
    if (way == 'j')
        longjmp(escape, 1);
    if (way == 't')
        pthread_exit(NULL);
    if (way == 'e' || fork() == 0)
        exit(0);
    wait(NULL);
    _exit(0);
}

static void drive(char way)
{
    cilk_spawn store(&results[0], 10);
    cilk_spawn store(&results[1], 11);
    leave(way);
    cilk_sync;
}

int main(int argc, char **argv)
{
    atexit(print);
    if (!setjmp(escape))
        drive(*argv[1]);
}
