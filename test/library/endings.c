// A task can end the program as a C function can, after its earlier output.
// RUN: %clunkcc -O2 -Werror=host-only %s -o %t
// RUN: %run %t | FileCheck %s --check-prefix=NORMAL
// NORMAL: handler sees 0
// RUN: env CLUNK_DEVICE=cpu sh -c '%t e; echo status $?' 2>&1 | FileCheck %s --check-prefix=EXIT
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy sh -c '%t e; echo status $?' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXIT
// EXIT: giving up: Numerical argument out of domain
// EXIT-NEXT: found 777
// EXIT-NEXT: handler sees 777
// EXIT-NEXT: status 42
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy sh -c '%t s; echo status $?' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ASSERT
// ASSERT: endings.c:{{[0-9]+}}: finish: Assertion `how != 's'' failed.
// ASSERT: status 134
// RUN: env CLUNK_DEVICE=cpu sh -c '%t a; echo status $?' 2>&1 | FileCheck %s --check-prefix=ABORT
// ABORT: status 134
// RUN: env CLUNK_DEVICE=cpu not %t f 2>&1 | FileCheck %s --check-prefix=FREE
// FREE: error: in 'search': a task freed a block twice
// RUN: env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy not %t z 2>&1 | FileCheck %s --check-prefix=NULL
// NULL: error: in 'search': a task followed a null pointer
// NULL-NOT: nonsense
#include <assert.h>
#include <cilk/cilk.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int found;
int *nowhere;

static void finish(char how, int number)
{
    found = number;
    assert(how != 's');
    if (how == 'a')
        abort();
    if (how == 'e') {
        perror("giving up");
        printf("found %d\n", number);
        exit(42);
    }
    if (how == 'z') {
        putchar(*nowhere | 'n');
        puts("nonsense");
    }
    void *block = malloc(1);
    free(block);
    free(block);
}

static void search(int low, int high, char how)
{
    if (high - low > 1) {
        cilk_spawn search(low, (low + high) / 2, how);
        search((low + high) / 2, high, how);
    } else if (low == 777 && how) {
        finish(how, low);
    }
}

static void handler(void)
{
    printf("handler sees %d\n", found);
}

int main(int count, char **words)
{
    atexit(handler);
    errno = EDOM;
    search(0, 5000, count > 1 ? words[1][0] : 0);
}
