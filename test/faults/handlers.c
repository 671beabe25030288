// A signal handler sees what jobs have written, keeps what it writes itself, and may jump or exit,
// wherever the signal finds the job.
// UNSUPPORTED: sanitized
// RUN: %cc -shared -fPIC %S/Inputs/at-launch.c -o %t.so
// RUN: %clunkcc -Werror=host-only %s %t.so -o %t
// DEFINE: %{copied} = env CLUNK_DEVICE=cpu CLUNK_MEMORY=copy CLUNK_STATS=%t.json
// RUN: %{copied} %t 2> %t.errors | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=POLL --implicit-check-not=clunk < %t.errors
// RUN: env CLUNK_DEVICE=cpu %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=clunk
// POLL: clunk: warning: in 'search': {{.*}} with a signal handler

// A handler that never runs costs no transfers: 4 MB go each way once, and not 20 times.
// RUN: %{copied} %t quiet | grep -x 20
// RUN: FileCheck %s --check-prefix=QUIET < %t.json
// QUIET-DAG: "bytes_to_device": 4{{[0-9]{6}[^0-9]}}
// QUIET-DAG: "bytes_to_host": 4{{[0-9]{6}[^0-9]}}
// QUIET-DAG: "host_jobs": 0
#define _GNU_SOURCE
#include <cilk/cilk.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 1000000, USED = 1024, ENDLESS = 62 };
static int cells[CELLS], seen, calls, quotient, zero;
static volatile sig_atomic_t out_of_time;
static sigjmp_buf escape;

static void (*volatile at_launch)(void);
void take_events_from(void (*volatile *variable)(void));

static void send(void) { kill(getpid(), SIGUSR1); }
static void send_value(void) { sigqueue(getpid(), SIGUSR1, (union sigval){42}); }

static void advance(int *first, int count)
{
    if (count == 1) {
        ++*first;
        return;
    }
    cilk_spawn advance(first, count / 2);
    advance(first + count / 2, count - count / 2);
}

static unsigned explore(const int *cell, int depth)
{
    if (depth == 0)
        return *cell;
    unsigned left = cilk_spawn explore(cell, depth - 1), right = explore(cell, depth - 1);
    cilk_sync;
    return 3 * left + right;
}

static int search(int depth)
{
    if (depth == 0 || out_of_time)
        return 1;
    int left = cilk_spawn search(depth - 1), right = search(depth - 1);
    cilk_sync;
    return left & right;
}

static void look(int number) { seen = cells[7], calls++; }
static void mark(int number) { cells[CELLS - 1] = 99; }
static void stop(int number) { out_of_time = 1; }
static void quit(int number) { exit(0); }

static void look_and_leave(int number)
{
    look(number);
    siglongjmp(escape, 1);
}

static void note_value(int number, siginfo_t *information, void *context)
{
    seen = information->si_value.sival_int + cells[7];
    calls++;
}

static void jump_within(int number)
{
    jmp_buf here;
    if (!setjmp(here))
        longjmp(here, 1);
    calls++;
}

static void begin(int number, void (*handler)(int))
{
    memset(cells, 0, sizeof cells);
    seen = calls = 0;
    signal(number, handler);
}

static void between_jobs(void)
{
    begin(SIGFPE, look_and_leave);
    if (!sigsetjmp(escape, 1)) {
        advance(cells, USED);
        advance(cells, USED);
        quotient = 7 / zero;
    }
    printf("between %d\n", seen); // CHECK: between 2
}

static void in_later_job(void)
{
    begin(SIGUSR1, SIG_DFL);
    struct sigaction once = {.sa_sigaction = note_value,
                             .sa_flags = SA_SIGINFO | SA_RESETHAND | SA_NODEFER};
    sigaction(SIGUSR1, &once, NULL);
    advance(cells, USED);
    advance(cells, USED);
    at_launch = send_value;
    advance(cells, USED);
    advance(cells, USED);
    printf("later %d %d %d\n", seen, calls, cells[7]); // CHECK-NEXT: later {{44|45}} 1 4
    printf("reset %d\n", signal(SIGUSR1, SIG_DFL) == SIG_DFL); // CHECK-NEXT: reset 1
}

static void writing(void)
{
    begin(SIGUSR1, mark);
    at_launch = send;
    advance(cells, USED);
    advance(cells + CELLS - 2, 2);
    printf("written %d %d\n", cells[7], cells[CELLS - 1]); // CHECK-NEXT: written 1 100
    begin(SIGUSR1, jump_within);
    at_launch = send;
    advance(cells, USED);
    printf("within %d %d\n", cells[7], calls); // CHECK-NEXT: within 1 1
}

static void leave_endless_job(int earlier_jobs)
{
    begin(SIGUSR1, look_and_leave);
    if (!sigsetjmp(escape, 1)) {
        for (int i = 0; i < earlier_jobs; i++)
            advance(cells, USED);
        at_launch = send;
        quotient = explore(cells, ENDLESS);
    }
    advance(cells, USED);
    printf("left %d %d %d\n", seen, calls, cells[7]);
}

static void polling(void)
{
    signal(SIGALRM, stop);
    ualarm(50000, 0);
    printf("stopped %d\n", search(ENDLESS));
}

static void finish(void)
{
    advance(cells, USED);
    printf("at exit %d\n", cells[7]);
}

static void exit_from_endless_job(void)
{
    begin(SIGUSR1, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sysv_signal(SIGUSR1, quit);
    atexit(finish);
    advance(cells, USED);
    at_launch = send;
    quotient = explore(cells, ENDLESS);
}

int main(int argc, char **argv)
{
    take_events_from(&at_launch);
    if (argc > 1) {
        signal(SIGINT, look);
        for (int i = 0; i < 20; i++)
            advance(cells, USED);
        printf("%d\n", cells[7]);
        return 0;
    }
    between_jobs();
    in_later_job();
    writing();
    leave_endless_job(0); // CHECK-NEXT: left 0 1 1
    leave_endless_job(3); // CHECK-NEXT: left 3 1 4
    polling();            // CHECK-NEXT: stopped 1
    exit_from_endless_job(); // CHECK-NEXT: at exit 2
    return 1;
}
