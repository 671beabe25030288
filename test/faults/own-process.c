// Using a driver leaves no trace in the program's signals, children or floating-point state, and
// needs nothing of its stack. Jobs still run in exit handlers, once main has left by pthread_exit.
// UNSUPPORTED: sanitized
// RUN: rm -rf %t.cache && %clunkcc -Werror=host-only %s -o %t -lm
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not={{.}}

// With an empty cache, PoCL starts its linker.
// RUN: env POCL_CACHE_DIR=%t.cache CLUNK_DEVICE=cpu CLUNK_STATS=%t.json %t 2>&1 | %{check}
// RUN: grep '"host_jobs": 0' %t.json
// RUN: env POCL_CACHE_DIR=%t.cache CLUNK_MOVE=0 CLUNK_MEMORY=copy %t ignore 2>&1 | %{check}
// RUN: %t 2>&1 | %{check}

// CHECK:      sum 4950
// CHECK-NEXT: 0 actions, 0 masks and 0 stacks have changed
// CHECK-NEXT: 0 flags, 0 signals, 0 children
// CHECK-NEXT: pending 1
// CHECK-NEXT: last thread
// CHECK-NEXT: its destructor
// CHECK-NEXT: at exit 4950

// A division by zero is the program's own.
// RUN: sh -c 'ulimit -c 0; env POCL_CACHE_DIR=%t.cache CLUNK_DEVICE=cpu %t divide; echo $?' | grep -x 136

// In a library that came by dlopen, handlers are put back, and late jobs run on the threads.
// RUN: %clunkcc -shared -fPIC %s -o %t.so -lm && %cc %S/Inputs/loads-main.c -o %t.loader
// RUN: env POCL_CACHE_DIR=%t.cache CLUNK_DEVICE=cpu %t.loader %t.so 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: 0 actions, 0 masks and 0 stacks have changed
// LIBRARY: pending 1
// LIBRARY-NEXT: last thread
// LIBRARY-NEXT: its destructor
// LIBRARY-NEXT: at exit 4950
#define _GNU_SOURCE
#include <cilk/cilk.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static void count(int number) { signals++; }

static int sum(int low, int high)
{
    if (high - low == 1)
        return low;
    int left = cilk_spawn sum(low, (low + high) / 2), right = sum((low + high) / 2, high);
    cilk_sync;
    return left + right;
}

static void *use_driver(void *unused)
{
    static struct sigaction before[SIGSYS], after;
    static sigset_t mask_before, mask_after;
    static char signal_stack[1 << 16];
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    sigaltstack(&stack, NULL);
    pthread_sigmask(SIG_BLOCK, NULL, &mask_before);
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

    printf("sum %d\n", sum(0, 100));

    int flags = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), changed = 0;
    for (int number = 1; number < SIGSYS; number++)
        changed += !sigaction(number, NULL, &after) && after.sa_handler != before[number].sa_handler;
    pthread_sigmask(SIG_BLOCK, NULL, &mask_after);
    sigaltstack(NULL, &stack);
    printf("%d actions, %d masks and %d stacks have changed\n", changed,
           memcmp(&mask_before, &mask_after, sizeof mask_after) != 0, stack.ss_sp != signal_stack);
    printf("%d flags, %d signals, %d children\n", flags, signals, waitpid(-1, NULL, WNOHANG) >= 0);
    return unused;
}

static void block_and_send(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), number);
    usleep(20000);
    printf("pending %d\n", sigwaitinfo(&set, NULL) == number);
}

static void destroy(void *unused)
{
    usleep(50000);
    puts("its destructor");
}

static void *outlive_main(void *main_thread)
{
    pthread_key_t key;
    pthread_key_create(&key, destroy);
    pthread_setspecific(key, "");
    pthread_join((pthread_t)main_thread, NULL);
    puts("last thread");
    return NULL;
}

static void finish(void) { printf("at exit %d\n", sum(0, 100)); }

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    if (strcmp(mode, "divide") == 0)
        return sum(0, 100) / (argc - 2);
    atexit(finish);
    signal(SIGUSR1, count);
    signal(SIGCHLD, strcmp(mode, "ignore") == 0 ? SIG_IGN : count);
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    pthread_create(&thread, &small, use_driver, NULL);
    pthread_join(thread, NULL);
    block_and_send(SIGTERM);
    pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}
