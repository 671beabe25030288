// Whichever way a driver ends its process, its children have run. Tasks have its mask of signals,
// and a limit that it sets after a job leaves it its address space.
// RUN: %clunkcc -O2 -Wno-host-only -Werror=serial-spawns %s -o %t
// ThreadSanitizer has a thread of its own, which would outlive main.
// UNSUPPORTED: races
// RUN: %run_threads %t endings signals | FileCheck %s
// RUN: %if !sanitized %{ %run_threads %t limits | FileCheck %s --check-prefix=LIMITS %}
#undef NDEBUG
#include "Inputs/scenes.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threads.h>

enum { POSIX_EXIT, ISO_EXIT, QUICK_EXIT, THREAD_EXIT, EXEC, ABORT, ASSERTION, WAYS };

static void print_late(int way)
{
    usleep(20000);
    dprintf(STDOUT_FILENO, "%d", way);
}

static void end(int way)
{
    cilk_spawn print_late(way);
    switch (way) {
    case POSIX_EXIT:
        _exit(0);
    case ISO_EXIT:
        _Exit(0);
    case QUICK_EXIT:
        quick_exit(0);
    case THREAD_EXIT:
        thrd_exit(0);
    case EXEC:
        execlp("true", "true", (char *)NULL);
    case ABORT:
        abort();
    default:
        close(STDERR_FILENO);
        assert(way < 0);
    }
}

// CHECK: 0123456
static void endings(void)
{
    for (int way = 0; way < WAYS; way++) {
        pid_t child = fork();
        if (child == 0) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            end(way);
        }
        waitpid(child, NULL, 0);
    }
    puts("");
}

static atomic_int handled, refused, tasks;

static void count_signal(int number)
{
    handled += number == SIGUSR1;
}

// CHECK: all refused, all handled, default
static void signals(void)
{
    ON_EVERY_WORKER(fib(10));
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGUSR1, count_signal);
    int ends[2];
    if (pipe(ends) != 0 || close(ends[0]) != 0)
        exit(1);
    ON_EVERY_WORKER(
        (tasks++, refused += write(ends[1], "x", 1) < 0, pthread_kill(pthread_self(), SIGUSR1)));
    printf("%s refused, %s handled, %s\n", refused == tasks ? "all" : "some",
           handled == tasks ? "all" : "some",
           signal(SIGSEGV, SIG_DFL) == SIG_DFL ? "default" : "handler");
}

// LIMITS: mapped, 6765
static void limits(void)
{
    ON_EVERY_WORKER(fib(10));
    setrlimit(RLIMIT_AS, &(struct rlimit){2ul << 30, 2ul << 30});
    void *block = mmap(NULL, 1ul << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ON_EVERY_WORKER(fib(10));
    printf("%s, %ld\n", block == MAP_FAILED ? "refused" : "mapped", fib(20));
}

int main(int count, char **names)
{
    while (++names, --count)
        SCENE(endings), SCENE(signals), SCENE(limits);
}
