// Leaving frames by longjmp or exit, which wait for the tasks that they leave, and the status.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#include <stdio.h>

enum { STATUS_OF_RACES = 66 };

static void note_jump_buffer(const void *buffer)
{
    Detector *detector = clunk_thread.detector;
    if (!detector)
        return;
    Slot *slot = clunk_table_add(&detector->arena, &detector->jump_buffers, (uintptr_t)buffer, 0);
    slot->value = detector->frames.count;
    slot->detail = detector->now;
}

// These two end with a tail call, so that what is saved is the state of their caller.
WRAPPER(int, _setjmp, void *buffer)
{
    note_jump_buffer(buffer);
    return real__setjmp(buffer);
}

WRAPPER(int, __sigsetjmp, void *buffer, int saves_mask)
{
    note_jump_buffer(buffer);
    return real___sigsetjmp(buffer, saves_mask);
}

// An unknown buffer was set before the thread's first frame.
static void unwind_to(const void *buffer)
{
    clunk_thread.is_in_handler = false;
    Detector *detector = clunk_thread.detector;
    if (!detector)
        return;
    const Slot *slot = clunk_table_find(&detector->jump_buffers, (uintptr_t)buffer, 0);
    clunk_unwind(detector, slot ? slot->value : 0, slot ? slot->detail : 0);
}

#define WRAP_JUMP(name) \
    WRAPPER(void, name, void *buffer, int value) \
    { \
        unwind_to(buffer); \
        real_##name(buffer, value); \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

WRAPPER(void, exit, int status)
{
    unwind_to(NULL);
    real_exit(status);
}

// See <clunk/workers.h>.
unsigned clunk_get_thread_number(void)
{
    if (!clunk_process.has_asked_for_worker)
        clunk_process.has_asked_for_worker = true;
    return 0;
}

static void end_if_racy(void)
{
    unsigned long count = clunk_process.race_count;
    if (!count)
        return;
    if (clunk_process.has_asked_for_worker)
        dprintf(STDERR_FILENO,
                "clunk: what is indexed by worker number depends on the schedule, and "
                "counts as a race; use a reducer or a thread-local variable, or "
                "excuse it with <cilk/cilksan.h>\n");
    dprintf(STDERR_FILENO, "clunk: found %lu determinacy race%s\n", count, count == 1 ? "" : "s");
    real__exit(STATUS_OF_RACES);
}

WRAPPER(void, _exit, int status)
{
    end_if_racy();
    real__exit(status);
}

WRAPPER(void, _Exit, int status)
{
    end_if_racy();
    real__Exit(status);
}

// Runs after the program's own handlers and destructors.
__attribute__((destructor(101))) static void end_process(void)
{
    if (clunk_process.race_count)
        fflush(NULL);
    end_if_racy();
}
