// Starts and ends the detectors of threads.
#include "tools/races/detector.h"

#include "tools/races/real.h"
#include "tools/stack_limit.h"

__thread Thread clunk_thread;
Process clunk_process = {.heap_lock = PTHREAD_MUTEX_INITIALIZER,
                         .report_lock = PTHREAD_MUTEX_INITIALIZER,
                         .once = PTHREAD_ONCE_INIT};

static void destroy_detector(void *detector)
{
    Arena arena = ((Detector *)detector)->arena;
    clunk_thread.detector = clunk_thread.checking = NULL;
    clunk_arena_destroy(&arena);
}

static void create_key(void)
{
    pthread_key_create(&clunk_process.thread_key, destroy_detector);
}

Detector *clunk_create_detector(void)
{
    Arena arena = {0};
    Detector *detector = clunk_arena_take(&arena, sizeof *detector);
    detector->arena = arena;
    detector->now = TICK;
    *ARRAY_ADD(&detector->arena, detector->chains) = (Chain){0};
    *ARRAY_ADD(&detector->arena, detector->origins) = 0;
    real_pthread_once(&clunk_process.once, create_key);
    pthread_setspecific(clunk_process.thread_key, detector);
    return clunk_thread.detector = detector;
}

static void before_fork(void)
{
    real_pthread_mutex_lock(&clunk_process.report_lock);
    real_pthread_mutex_lock(&clunk_process.heap_lock);
}

static void after_fork(void)
{
    real_pthread_mutex_unlock(&clunk_process.heap_lock);
    real_pthread_mutex_unlock(&clunk_process.report_lock);
}

static void start_forked_process(void)
{
    clunk_process.race_count = 0;
    after_fork();
}

__attribute__((constructor(101))) static void start_process(void)
{
    pthread_atfork(before_fork, after_fork, start_forked_process);
    clunk_raise_stack_limit();
}
