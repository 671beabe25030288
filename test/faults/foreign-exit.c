// A library's call of exit, such as that in errx, is like the program's own.
// RUN: %clunkcc -Wno-host-only %s -o %t
// RUN: env CLUNK_DEVICE=cpu %t driver 2>&1 | FileCheck %s --check-prefix=DRIVER
// RUN: env CILK_NWORKERS=4 CLUNK_STEALS=forced %t driver 2>&1 | FileCheck %s --check-prefix=DRIVER
// DRIVER: 64 leaves at exit
// RUN: env CILK_NWORKERS=4 CLUNK_STEALS=forced %t tasks 2>&1 | FileCheck %s --check-prefix=TASKS
// TASKS: 64 leaves at exit
#include <cilk/cilk.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAVES = 64 };
static char leaves[LEAVES];

static void visit(int first, int count)
{
    if (count == 1) {
        leaves[first] = 1;
        return;
    }
    cilk_spawn visit(first, count / 2);
    visit(first + count / 2, count / 2);
}

static void report(void)
{
    int count = 0;
    for (int i = 0; i < LEAVES; i++)
        count += leaves[i];
    printf("%d leaves at exit\n", count);
}

// Other tasks call errx meanwhile, and must not end the process.
static void visit_slowly(void)
{
    usleep(100000);
    visit(0, LEAVES);
}

int main(int argc, char **argv)
{
    atexit(report);
    if (strcmp(argv[argc - 1], "driver") == 0) {
        cilk_spawn visit(0, LEAVES);
        errx(0, "leaving");
    }
    atexit(visit_slowly);
    cilk_for (int i = 0; i < 4; i++) {
        usleep(10000 * (i + 1));
        errx(0, "leaving");
    }
}
