// longjmp within a task, and out of a job.
// AddressSanitizer cannot follow a jump from a task's stack to the thread's.
// UNSUPPORTED: sanitized
// RUN: %clunkcc -O2 -Wno-host-only %s -o %t
// RUN: %run_threads %t within out_of_call out_of_child out_of_driver out_of_inline \
// RUN:   out_of_handler | FileCheck %s
// RUN: env CILK_NWORKERS=2 not %t into_parent 2>&1 | FileCheck %s --check-prefix=PARENT
// RUN: env CILK_NWORKERS=2 not %t past_sibling 2>&1 | FileCheck %s --check-prefix=SIBLING
#include "Inputs/scenes.h"

#include <setjmp.h>
#include <signal.h>

enum { ROUNDS = 20 };

static sigjmp_buf escape;

static void fail(sigjmp_buf place)
{
    fib(8);
    siglongjmp(place, 1);
}

static int recover(void)
{
    sigjmp_buf place;
    if (sigsetjmp(place, 0))
        return fib(5);
    fail(place);
    return 0;
}

static void within(void)
{
    atomic_int sum = 0;
    cilk_for (int i = 0; i < 200; i++)
        sum += recover();
    // CHECK: within 1000
    printf("within %d\n", sum);
}

static void search(int first, int count, int wanted)
{
    if (count == 1) {
        if (first == wanted)
            siglongjmp(escape, wanted);
        return;
    }
    cilk_spawn search(first, count / 2, wanted);
    search(first + count / 2, count - count / 2, wanted);
}

static void out_of_call(void)
{
    volatile int found = 0;
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (sigsetjmp(escape, 0))
            found += fib(10) == 55;
        else
            search(0, 4096, 200 * round + 1);
    }
    // CHECK-NEXT: out of 20 calls
    printf("out of %d calls\n", found);
}

// The jump lands in the function that has spawned, which goes on to spawn again.
static void out_of_child(void)
{
    volatile int found = 0;
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (sigsetjmp(escape, 0)) {
            long result = cilk_spawn fib(10);
            fib(3);
            cilk_sync;
            found += result == 55;
            continue;
        }
        for (int part = 0; part < 4; part++)
            cilk_spawn search(1024 * part, 1024, 200 * round + 1);
        cilk_sync;
    }
    // CHECK-NEXT: out of 20 children
    printf("out of %d children\n", found);
}

static atomic_int finished;

static void finish_late(void)
{
    usleep(500);
    finished++;
}

static void spawn_and_fail(void)
{
    cilk_spawn finish_late();
    siglongjmp(escape, 1);
}

static int try_driver(void)
{
    if (sigsetjmp(escape, 0))
        return atomic_exchange(&finished, 0);
    spawn_and_fail();
    return 0;
}

static void out_of_driver(void)
{
    int found = 0;
    long result = cilk_spawn fib(20);
    for (int round = 0; round < ROUNDS; round++)
        found += try_driver();
    cilk_sync;
    // CHECK-NEXT: out of 20 drivers, beside 6765
    printf("out of %d drivers, beside %ld\n", found, result);
}

static void zero(void *view) { *(int *)view = 0; }
static void add(void *left, void *right) { *(int *)left += *(int *)right; }
static int cilk_reducer(zero, add) total;

// The host compiler would like to inline this into the function that the jump lands in.
static inline void count_and_fail(void)
{
    cilk_spawn { total += 1; }
    total += 10;
    siglongjmp(escape, 1);
}

static void out_of_inline(void)
{
    if (!sigsetjmp(escape, 0))
        count_and_fail();
    // CHECK-NEXT: total 11
    printf("total %d\n", total);
}

static void leave(int number)
{
    siglongjmp(escape, number);
}

static void break_pipe(int worker, int pipe)
{
    if (worker == __cilkrts_get_nworkers() - 1 && write(pipe, "", 1) < 0)
        puts("no signal");
}

// The same worker has to take the signal each time.
static void out_of_handler(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return;
    close(ends[0]);
    signal(SIGPIPE, leave);
    volatile int found = 0;
    for (volatile int round = 0; round < 3; round++) {
        if (sigsetjmp(escape, 1))
            found++;
        else
            ON_EVERY_WORKER(break_pipe(__cilkrts_get_worker_number(), ends[1]));
    }
    // CHECK-NEXT: out of 3 handlers
    printf("out of %d handlers\n", found);
}

static void catch_from_other_worker(void)
{
    sigjmp_buf place;
    int own = __cilkrts_get_worker_number();
    if (!sigsetjmp(place, 0))
        ON_EVERY_WORKER(if (__cilkrts_get_worker_number() != own) siglongjmp(place, 1));
}

static void into_parent(void)
{
    // PARENT: clunk: error: a task jumped into one that spawned it
    cilk_for (int i = 0; i < 1; i++)
        catch_from_other_worker();
}

static void past_sibling(void)
{
    // SIBLING: clunk: error: a task has jumped out of its job, which would drop children
    cilk_spawn fib(30);
    if (!sigsetjmp(escape, 0))
        search(0, 4096, 1);
    cilk_sync;
}

int main(int count, char **names)
{
    while (++names, --count) {
        SCENE(within), SCENE(out_of_call), SCENE(out_of_child), SCENE(out_of_driver);
        SCENE(out_of_inline), SCENE(out_of_handler), SCENE(into_parent), SCENE(past_sibling);
    }
}
