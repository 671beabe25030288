// Note [Exit]
//
// The program may exit while the driver is starting up or compiling, and must not wait for it. But
// the driver's exit handlers, such as the destructors of its compiler's tables, would then free
// what the opener is using. So we stand in front of __cxa_atexit, through which all are registered,
// and leave out the driver's if the opener is busy when the first of them is due.
#include "jobs/opener.h"

#include "os/threads.h"
#include "support/team.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { IDLE, BUSY, EXITING_IDLE, EXITING_BUSY };
static atomic_int state;
static bool stands_in_front;
static atomic_bool has_been_asked; // Otherwise any driver is one that jobs have waited for.

typedef struct {
    void (*function)(void *);
    void *argument;
} Handler;

static bool is_busy_at_exit(void)
{
    int seen = state;
    while (seen < EXITING_IDLE &&
           !atomic_compare_exchange_weak(&state, &seen, seen == BUSY ? EXITING_BUSY : EXITING_IDLE))
        continue;
    return seen == BUSY || seen == EXITING_BUSY;
}

// A thread of the driver's gets here by unloading a library.
static void run_handler(void *argument)
{
    Handler handler = *(Handler *)argument;
    free(argument);
    if (clunk_thread_is_in_runtime() || !is_busy_at_exit())
        handler.function(handler.argument);
}

// A child would never exit if it inherited the C library's lock on handlers.
static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;

static void begin_registering(void)
{
    pthread_mutex_lock(&registering);
}

static void end_registering(void)
{
    pthread_mutex_unlock(&registering);
}

typedef int Registrar(void (*function)(void *), void *argument, void *library);

static int own_cxa_atexit(void (*function)(void *), void *argument, void *library)
{
    static _Atomic(Registrar *) next;
    if (!next)
        next = (Registrar *)(uintptr_t)dlsym(RTLD_NEXT, "__cxa_atexit");
    if (!clunk_thread_is_in_runtime())
        return next(function, argument, library);
    Handler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    *handler = (Handler){function, argument};
    begin_registering();
    int status = next(run_handler, handler, library);
    end_registering();
    return status;
}

// Weak, so that a sanitizer may have its own.
Registrar clunk_cxa_atexit __asm__("__cxa_atexit") __attribute__((weak, alias("own_cxa_atexit")));

// The child has none of the driver's threads, so none of its exit handlers may run either.
static void close_in_child(void)
{
    end_registering();
    if (has_been_asked)
        state = EXITING_BUSY;
}

void clunk_opener_prepare(void)
{
    pthread_atfork(begin_registering, end_registering, close_in_child);
    stands_in_front = (uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_atexit") == (uintptr_t)own_cxa_atexit;
}

static void *run_work(void *argument)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    Handler work = *(Handler *)argument;
    free(argument);
    pthread_mutex_lock(&turn);
    if (atomic_compare_exchange_strong(&state, &(int){IDLE}, BUSY)) {
        work.function(work.argument);
        atomic_compare_exchange_strong(&state, &(int){BUSY}, IDLE);
    }
    pthread_mutex_unlock(&turn);
    return NULL;
}

bool clunk_opener_start(void (*work)(void *), void *argument)
{
    has_been_asked = true;
    Handler *handler = stands_in_front ? malloc(sizeof *handler) : NULL;
    if (!handler)
        return false;
    *handler = (Handler){work, argument};
    pthread_t thread;
    bool has_started = clunk_start_thread(&thread, run_work, handler);
    if (has_started)
        pthread_detach(thread);
    else
        free(handler);
    return has_started;
}

bool clunk_opener_is_closed(void)
{
    return state >= EXITING_IDLE && has_been_asked;
}
