// A stack that overflows in a task on the host ends the program with a message, on any thread.
// RUN: %clunkcc %s -o %t
// RUN: env CLUNK_DEVICE=host not %t spawn 2>&1 | FileCheck %s
// Filling a stack takes seconds, and a limit on the address space makes the stacks small.
// RUN: %if !thorough && !sanitized %{ prlimit --as=8000000000 %} \
// RUN:   not %t loop 2>&1 | FileCheck %s
// RUN: %if !thorough && !sanitized %{ prlimit --as=8000000000 %} \
// RUN:   env CLUNK_DEVICE=host not %t unpaced 2>&1 | FileCheck %s
// CHECK: clunk: error: a task followed a bad pointer, or its recursion is endless
#include <cilk/cilk.h>
#include <pthread.h>
#include <string.h>

static long depths[2];

static long descend(long left) { return left ? descend(left - 1) + 1 : 0; }

static void *run(void *form)
{
    if (strcmp(form, "loop") == 0) {
        cilk_for (int i = 0; i < 2; i++)
            depths[i] = descend(-1);
    } else if (strcmp(form, "unpaced") == 0) {
        cilk_for (int i = depths[1]++; i < 2; i++)
            depths[i] = descend(-1);
    } else {
        depths[0] = cilk_spawn descend(-1);
        cilk_sync;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    return pthread_create(&thread, &small, run, argv[argc - 1]) || pthread_join(thread, NULL);
}
