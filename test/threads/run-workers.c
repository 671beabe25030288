// What the pool's threads are like.
// RUN: %clunkcc -O2 -Wno-host-only -Werror=serial-spawns %s -o %t
// RUN: env CILK_NWORKERS=2 %t share answer recurse rest signals | FileCheck %s -DALL=2
// RUN: env CILK_NWORKERS=7 %t share answer recurse rest signals | FileCheck %s -DALL=7
// RUN: env CILK_NWORKERS=1 %t order answer | FileCheck %s --check-prefix=ALONE
// RUN: env CILK_NWORKERS=7 not --crash %t terminate
//
// If threads cannot be had, fewer do the work.
// RUN: %cc -shared -fPIC %S/Inputs/few-threads.c -o %t.so
// DEFINE: %{scarce} = env CILK_NWORKERS=7 LD_PRELOAD=%t.so
// RUN: %{scarce} THREADS=0 %t compute answer | FileCheck %s --check-prefix=SCARCE
// RUN: %{scarce} THREADS=1 %t compute answer | FileCheck %s --check-prefix=SCARCE
// RUN: %{scarce} THREADS=3 CLUNK_STEALS=forced %t compute answer \
// RUN:     | FileCheck %s --check-prefix=SCARCE
#include "Inputs/scenes.h"

#include <dirent.h>
#include <semaphore.h>
#include <signal.h>

enum { MOST_WORKERS = 7 };

static int count_distinct(const int *numbers, int count)
{
    int distinct = 0;
    for (int i = 0; i < count; i++) {
        int first = 0;
        while (numbers[first] != numbers[i])
            first++;
        distinct += first == i;
    }
    return distinct;
}

static void sign_leaves(atomic_int *signatures, int depth)
{
    if (depth == 0) {
        *signatures |= 1 << __cilkrts_get_worker_number();
        usleep(100);
        return;
    }
    cilk_spawn sign_leaves(signatures, depth - 1);
    sign_leaves(signatures, depth - 1);
}

static void share(void)
{
    int threads[MOST_WORKERS], numbers[MOST_WORKERS], count = __cilkrts_get_nworkers();
    ON_EVERY_WORKER((threads[worker] = gettid(), numbers[worker] = __cilkrts_get_worker_number()));
    // CHECK: a loop has [[ALL]] threads with [[ALL]] numbers
    printf("a loop has %d threads with %d numbers\n", count_distinct(threads, count),
           count_distinct(numbers, count));
    atomic_int signatures = 0;
    for (int try = 0; try < 500 && __builtin_popcount(signatures) < count; try++)
        sign_leaves(&signatures, 7);
    // CHECK-NEXT: a recursion has [[ALL]] workers
    printf("a recursion has %d workers\n", __builtin_popcount(signatures));
}

static void spell(char first, int count)
{
    if (count == 1) {
        putchar(first);
        return;
    }
    cilk_spawn spell(first, count / 2);
    putchar('.');
    cilk_for (int i = count / 2; i < count; i++)
        spell(first + i, 1);
}

static void order(void)
{
    cilk_spawn spell('a', 8);
    putchar('|');
    cilk_spawn spell('i', 2);
    putchar('|');
    cilk_sync;
    // ALONE: a.b.cd.efgh|i.j|
    putchar('\n');
}

static void compute(void)
{
    long wrong = 0;
    for (int i = 0; i < 200; i++)
        wrong += fib(3) != 2;
    // SCARCE: 0 wrong, then 196418
    printf("%ld wrong, then %ld\n", wrong, fib(27));
}

static void reply(sem_t *done, int *sum, int question)
{
    *sum += question;
    sem_post(done);
}

static int ask(int questions)
{
    sem_t done;
    sem_init(&done, 0, 0);
    int sum = 0;
    for (int i = 1; i <= questions; i++) {
        cilk_spawn reply(&done, &sum, i);
        sem_wait(&done);
    }
    cilk_sync;
    return sum;
}

// A driver's child starts at its spawn, even after jobs that were too short to be shared.
static void answer(void)
{
    int sum = 0;
    for (int i = 0; i < 300; i++)
        sum += ask(1);
    // CHECK-NEXT: answers 300 and 5050
    // ALONE-NEXT: answers 300 and 5050
    // SCARCE-NEXT: answers 300 and 5050
    printf("answers %d and %d\n", sum, ask(100));
}

// Each level takes a page, so the whole is three times a thread's usual stack.
static int descend(int depth)
{
    volatile char page[4096];
    page[depth % sizeof page] = 1;
    return depth ? descend(depth - 1) + page[depth % sizeof page] : 0;
}

static void recurse(void)
{
    atomic_int deep = 0;
    ON_EVERY_WORKER(deep += descend(6000) == 6000);
    // CHECK-NEXT: [[ALL]] go deep
    printf("%d go deep\n", deep);
}

// Counts the switches of the other threads. Returns -1 unless all are asleep.
static long count_switches(void)
{
    long total = 0, switches;
    int running = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(threads));) {
        char line[300], state;
        int thread = atoi(entry->d_name);
        snprintf(line, sizeof line, "/proc/self/task/%d/status", thread);
        FILE *status = thread && thread != gettid() ? fopen(line, "r") : NULL;
        if (!status)
            continue;
        while (fgets(line, sizeof line, status)) {
            running += sscanf(line, "State: %c", &state) == 1 && state != 'S';
            if (sscanf(line, "voluntary_ctxt_switches: %ld", &switches) == 1)
                total += switches;
        }
        fclose(status);
    }
    closedir(threads);
    return running ? -1 : total;
}

static void rest(void)
{
    for (int i = 0; i < 1000; i++)
        fib(i ? 3 : 25);
    for (long before = -1, now; (now = count_switches()) < 0 || now != before; before = now)
        usleep(30000);
    // CHECK-NEXT: all sleep
    puts("all sleep");
}

static _Thread_local volatile sig_atomic_t caught;

static void catch(int number)
{
    caught = number;
}

static int catches_raised(int number)
{
    caught = 0;
    raise(number);
    return caught == number;
}

static void signals(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    signal(SIGALRM, catch);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    kill(getpid(), SIGALRM);
    atomic_int taken = 0;
    ON_EVERY_WORKER(taken += caught != 0);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    // CHECK-NEXT: 0 workers take the alarm, and main takes 1
    printf("%d workers take the alarm, and main takes %d\n", taken, caught == SIGALRM);

    signal(SIGUSR1, catch);
    signal(SIGPIPE, catch);
    ON_EVERY_WORKER(taken += catches_raised(SIGUSR1) && catches_raised(SIGPIPE));
    // CHECK-NEXT: [[ALL]] take what they raise
    printf("%d take what they raise\n", taken);
}

static void terminate(void)
{
    ON_EVERY_WORKER(if (__cilkrts_get_worker_number() == 1) raise(SIGTERM));
}

int main(int count, char **names)
{
    while (++names, --count) {
        SCENE(share), SCENE(order), SCENE(compute), SCENE(answer), SCENE(recurse), SCENE(rest);
        SCENE(signals), SCENE(terminate);
    }
}
