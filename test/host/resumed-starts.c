// A loop that moves half way does not evaluate its start again.
// RUN: %clunkcc -O2 %s -o %t
// RUN: %unoptimised CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_MOVE=10 %t | FileCheck %s
#include <cilk/cilk.h>
#include <stdio.h>

enum { COUNT = 100 };

static int counts[COUNT], two = 2, *starts[COUNT] = {[5] = &two};

static int start_of(int *const *place) { return **place; }

static void report(const char *name)
{
    int sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += counts[i];
        counts[i] = 0;
    }
    printf("%s %d\n", name, sum);
    starts[5] = &two;
}

int main(void)
{
    cilk_for (int i = start_of(&starts[5]); i < COUNT; i++) {
        starts[i] = NULL;
        counts[i]++;
    }
    // CHECK: call 98
    report("call");

    cilk_for (int i = counts[0] || *starts[5]; i < COUNT; i++) {
        starts[i] = NULL;
        counts[i]++;
    }
    // CHECK: branch 99
    report("branch");

    volatile int counter;
    cilk_for (counter = 1; counter < COUNT; counter++)
        counts[counter]++;
    // CHECK: volatile 99
    report("volatile");
    // CHECK: ends at 100
    printf("ends at %d\n", counter);
}
