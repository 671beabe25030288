#include "os/threads.h"

#include "support/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <threads.h>

// In the other models, the first access may call malloc, which reads this.
static _Thread_local unsigned depth __attribute__((tls_model("initial-exec")));
static atomic_bool has_entered, has_threads, has_unseen_threads;
static atomic_size_t live_threads; // Of the program's.

void clunk_enter_runtime(void)
{
    // Until the driver starts threads, the C library can vouch for those that did not pass through
    // here, such as its own for timers and asynchronous input.
    if (!has_entered && !atomic_exchange(&has_entered, true) && !__libc_single_threaded &&
        !has_threads)
        has_unseen_threads = true;
    depth++;
}

void clunk_leave_runtime(void)
{
    depth--;
}

bool clunk_thread_is_in_runtime(void)
{
    return depth > 0;
}

bool clunk_program_has_threads(void)
{
    return has_threads || has_unseen_threads;
}

bool clunk_program_has_live_threads(void)
{
    return live_threads > 0 || has_unseen_threads;
}

typedef struct {
    void *(*posix_routine)(void *);
    thrd_start_t standard_routine;
    void *argument;
    bool is_programs;
} Start;

static Start *announce_thread(Start start)
{
    Start *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = start;
    copy->is_programs = depth == 0;
    if (copy->is_programs) {
        has_threads = true;
        live_threads++;
    }
    return copy;
}

static void retire_thread(void *start)
{
    if (start && ((Start *)start)->is_programs)
        live_threads--;
    free(start);
}

// The handler also runs if the thread exits or is cancelled.
static void *run_posix_thread(void *argument)
{
    const Start *start = argument;
    depth = !start->is_programs;
    void *result = NULL;
    pthread_cleanup_push(retire_thread, argument);
    result = start->posix_routine ? start->posix_routine(start->argument)
                                  : (void *)(intptr_t)start->standard_routine(start->argument);
    pthread_cleanup_pop(true);
    return result;
}

static int run_standard_thread(void *start)
{
    return (int)(intptr_t)run_posix_thread(start);
}

static int own_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument)
{
    // A search would wait for any thread that is loading a driver.
    static __typeof__(pthread_create) *_Atomic known;
    __typeof__(pthread_create) *next = known;
    if (!next && !clunk_find_next((void *)&next, "pthread_create"))
        return EAGAIN;
    known = next;
    Start *start = announce_thread((Start){.posix_routine = routine, .argument = argument});
    int status = start ? next(thread, attributes, run_posix_thread, start) : EAGAIN;
    if (status != 0)
        retire_thread(start);
    return status;
}

static int own_thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    __typeof__(thrd_create) *next;
    if (!clunk_find_next((void *)&next, "thrd_create"))
        return thrd_error;
    Start *start = announce_thread((Start){.standard_routine = routine, .argument = argument});
    int status = start ? next(thread, run_standard_thread, start) : thrd_nomem;
    if (status != thrd_success)
        retire_thread(start);
    return status;
}

// Weak, so that a program may define its own.
__typeof__(pthread_create) pthread_create __attribute__((weak, alias("own_pthread_create")));
__typeof__(thrd_create) thrd_create __attribute__((weak, alias("own_thrd_create")));

__attribute__((constructor(101))) static void check_interception(void)
{
    if ((uintptr_t)dlsym(RTLD_DEFAULT, "pthread_create") != (uintptr_t)own_pthread_create)
        has_unseen_threads = true;
}
