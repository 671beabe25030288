// A child starts when it is spawned. Here its parent blocks in fgets until the child has replied.
// RUN: %clunkcc -O2 -w %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %run_threads %t | FileCheck %s --match-full-lines
// CHECK: 1
// CHECK-NEXT: 4
// CHECK-NEXT: 9
#include <cilk/cilk.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static void answer(FILE *out, int n)
{
    fprintf(out, "%d\n", n * n);
    fflush(out);
}
static void serve(FILE *in, FILE *out)
{
    char line[32];
    while (fgets(line, sizeof line, in))
        cilk_spawn answer(out, atoi(line));
    cilk_sync;
}
static void client(FILE *in, FILE *out)
{
    char line[32];
    for (int n = 1; n <= 3; n++) {
        fprintf(out, "%d\n", n), fflush(out);
        if (fgets(line, sizeof line, in))
            fputs(line, stdout);
    }
}
int main(void)
{
    int up[2], down[2];
    if (pipe(up) || pipe(down))
        return 1;
    if (!fork()) {
        close(down[1]);
        client(fdopen(down[0], "r"), fdopen(up[1], "w"));
        return 0;
    }
    close(up[1]);
    serve(fdopen(up[0], "r"), fdopen(down[1], "w"));
    wait(0);
}
