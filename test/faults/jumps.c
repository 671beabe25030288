// A signal handler may jump out of residency, a task on the host, or the output of a job on the
// device. A null pointer and a broken pipe raise their signals at known moments.
// AddressSanitizer cannot follow a jump from a task's stack to the thread's.
// UNSUPPORTED: sanitized
// RUN: %clunkcc -Werror=host-only %s -o %t
// RUN: %clunkcc -O2 -D_FORTIFY_SOURCE=2 %s -o %t.fortified
// DEFINE: %{copied} = env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy
// RUN: %{copied} %t resident | FileCheck %s --check-prefix=RESIDENT
// RUN: %{copied} %t.fortified resident | FileCheck %s --check-prefix=RESIDENT
// RESIDENT: {{^}}cell 3{{$}}
// RUN: %t task | FileCheck %s --check-prefix=TASK
// TASK: {{^}}leaves 4096, damage 0{{$}}
// RUN: %{copied} %t job | FileCheck %s --check-prefix=JOB
// JOB: {{^}}leaves 4098, damage 0{{$}}
#include <cilk/cilk.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 100000 };
static int cells[CELLS], total, *nowhere;
static sigjmp_buf escape;

static void leave(int number) { siglongjmp(escape, number); }

static int visit(int *first, int count, FILE *log)
{
    if (count == 1) {
        if (log)
            fputc('.', log);
        return ++*first;
    }
    int left = cilk_spawn visit(first, count / 2, log);
    int right = visit(first + count / 2, count - count / 2, log);
    cilk_sync;
    return left + right;
}

static void jump_out_of_residency(void)
{
    signal(SIGSEGV, leave);
    visit(cells, CELLS, NULL);
    if (sigsetjmp(escape, 1)) {
        printf("cell %d\n", cells[7]);
        return;
    }
    visit(cells, CELLS, NULL);
    visit(cells, CELLS, NULL);
    total = *nowhere;
}

// The array lies where the abandoned job had its frames.
static void visit_again(void)
{
    static const char zeros[1 << 14];
    char frames[sizeof zeros] = {0};
    int leaves = visit(cells, 4096, NULL);
    printf("leaves %d, damage %d\n", leaves, memcmp(frames, zeros, sizeof zeros) != 0);
}

static void jump_out_of_task(void)
{
    signal(SIGSEGV, leave);
    if (!sigsetjmp(escape, 1))
        visit(nowhere, 4096, NULL);
    signal(SIGSEGV, SIG_DFL);
    visit_again();
}

static void jump_out_of_job(void)
{
    int ends[2];
    if (pipe(ends) != 0 || close(ends[0]) != 0)
        return;
    FILE *log = fdopen(ends[1], "w");
    setbuf(log, NULL);
    signal(SIGPIPE, leave);
    if (!sigsetjmp(escape, 1))
        visit(cells, 2, log);
    else
        visit_again();
}

int main(int argc, char **argv)
{
    if (strcmp(argv[argc - 1], "resident") == 0)
        jump_out_of_residency();
    else if (strcmp(argv[argc - 1], "task") == 0)
        jump_out_of_task();
    else
        jump_out_of_job();
    return total;
}
