#include "memory/threads.h"

#include "memory/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <threads.h>

// In the other models, the first access may call malloc, which reads this.
static _Thread_local unsigned depth __attribute__((tls_model("initial-exec")));
static atomic_bool has_entered, has_threads;

void clunk_heap_enter_runtime(void)
{
    // Until the driver starts threads, the C library can vouch for those that did not pass through
    // here, such as its own for timers and asynchronous input.
    if (!has_entered && !atomic_exchange(&has_entered, true) && !__libc_single_threaded)
        has_threads = true;
    depth++;
}

void clunk_heap_leave_runtime(void)
{
    depth--;
}

bool clunk_thread_is_in_runtime(void)
{
    return depth > 0;
}

bool clunk_program_has_threads(void)
{
    return has_threads;
}

typedef struct {
    void *(*posix_routine)(void *);
    thrd_start_t standard_routine;
    void *argument;
} Start;

static Start *copy_start(Start start)
{
    Start *copy = malloc(sizeof *copy);
    if (copy)
        *copy = start;
    return copy;
}

static Start begin_runtime_thread(Start *copy)
{
    depth = 1;
    Start start = *copy;
    free(copy);
    return start;
}

static void *run_posix_thread(void *copy)
{
    Start start = begin_runtime_thread(copy);
    return start.posix_routine(start.argument);
}

static int run_standard_thread(void *copy)
{
    Start start = begin_runtime_thread(copy);
    return start.standard_routine(start.argument);
}

static bool find_next(void *function, const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, (void *)&address, sizeof address);
    return address != NULL;
}

static int own_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument)
{
    __typeof__(pthread_create) *next;
    if (!find_next((void *)&next, "pthread_create"))
        return EAGAIN;
    if (depth == 0) {
        has_threads = true;
        return next(thread, attributes, routine, argument);
    }
    Start *start = copy_start((Start){.posix_routine = routine, .argument = argument});
    int status = start ? next(thread, attributes, run_posix_thread, start) : EAGAIN;
    if (status != 0)
        free(start);
    return status;
}

static int own_thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    __typeof__(thrd_create) *next;
    if (!find_next((void *)&next, "thrd_create"))
        return thrd_error;
    if (depth == 0) {
        has_threads = true;
        return next(thread, routine, argument);
    }
    Start *start = copy_start((Start){.standard_routine = routine, .argument = argument});
    int status = start ? next(thread, run_standard_thread, start) : thrd_nomem;
    if (status != thrd_success)
        free(start);
    return status;
}

// Weak, so that a program may define its own.
__typeof__(pthread_create) pthread_create __attribute__((weak, alias("own_pthread_create")));
__typeof__(thrd_create) thrd_create __attribute__((weak, alias("own_thrd_create")));

__attribute__((constructor(101))) static void check_interception(void)
{
    if ((uintptr_t)dlsym(RTLD_DEFAULT, "pthread_create") != (uintptr_t)own_pthread_create)
        has_threads = true;
}
