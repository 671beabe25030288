// Stands in front of exit, longjmp and their relatives, which may leave a job half way or data on
// the device, and of raise. A signal handler's jump may come at any moment, as when an alarm ends a
// search.
#include "abi/interposers.h"

#include "abi/dispatch.h"
#include "os/in_runtime.h"
#include "os/interpose/signal_handlers.h"
#include "os/signals/crashes.h"
#include "os/signals/interruptions.h"
#include "os/signals/jumps.h"
#include "support/symbols.h"
#include "threads/process.h"

typedef void Exit(int status);
typedef void ThreadExit(void *result);
typedef int Raise(int number);

static Exit *library_exit;
static ThreadExit *library_thread_exit;
static Raise *library_raise;

void clunk_find_interposed(void)
{
    clunk_find_jumps();
    if (library_exit)
        return;
    clunk_find_next((void *)&library_thread_exit, "pthread_exit");
    clunk_find_next((void *)&library_raise, "raise");
    clunk_find_next((void *)&library_exit, "exit");
}

// The code of this executable or library lies between its header and its variables.
extern const char clunk_elf_header[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

// The OpenCL driver's jumps are its own affair, and so are a library's coroutines.
static bool is_private(const void *place, const void *caller)
{
    ClunkRange own_code = {(uintptr_t)clunk_elf_header, (uintptr_t)&library_exit};
    return !clunk_range_has(own_code, (uintptr_t)caller) &&
           (clunk_thread_is_in_runtime() ||
            clunk_threads_jump_to_coroutine(clunk_jump_target(place)));
}

static void jump_with(ClunkJumpFunction *function, void *place, int value, const void *caller)
{
    if (is_private(place, caller))
        function(place, value);
    if (clunk_has_interrupted_runtime() ? !clunk_postpone_jump(function, place, value)
                                        : clunk_thread_is_in_runtime())
        clunk_end_at_once("a signal handler jumped out of a job; let it set a flag instead, or run "
                          "with CLUNK_DEVICE=host");
    clunk_run_batched_children();
    clunk_write_back();
    clunk_threads_prepare_jump((ClunkJump){function, place, value, clunk_jump_target(place), NULL});
    function(place, value);
}

static void own_jump(void *place, int value)
{
    jump_with(clunk_library_jump(false), place, value, __builtin_return_address(0));
}

static void own_checked_jump(void *place, int value)
{
    jump_with(clunk_library_jump(true), place, value, __builtin_return_address(0));
}

void clunk_begin_exit(void)
{
    clunk_run_batched_children_unless_signalled();
    clunk_threads_prepare_exit();
}

static void own_exit(int status)
{
    clunk_find_interposed();
    clunk_begin_exit();
    library_exit(status);
}

static void own_thread_exit(void *result)
{
    clunk_find_interposed();
    clunk_run_batched_children();
    clunk_threads_prepare_thread_exit();
    library_thread_exit(result);
}

static int own_raise(int number)
{
    clunk_find_interposed();
    clunk_set_raised_signal(number);
    int status = library_raise(number);
    clunk_set_raised_signal(0);
    if (status == 0 && number != 0)
        clunk_threads_take_signal(number);
    return status;
}

// Weak, so that a sanitizer may have its own. Protected, so that they serve other shared objects if
// they come before the C library, and their own in any case.
#define STAND_IN(function) __attribute__((weak, visibility("protected"), alias(#function)))
ClunkJumpFunction clunk_longjmp __asm__("longjmp") STAND_IN(own_jump);
ClunkJumpFunction clunk_bsd_longjmp __asm__("_longjmp") STAND_IN(own_jump);
ClunkJumpFunction clunk_siglongjmp __asm__("siglongjmp") STAND_IN(own_jump);
ClunkJumpFunction clunk_longjmp_chk __asm__("__longjmp_chk") STAND_IN(own_checked_jump);
ThreadExit clunk_pthread_exit __asm__("pthread_exit") STAND_IN(own_thread_exit);
Raise clunk_raise __asm__("raise") STAND_IN(own_raise);

// An exit handler of ours sees the calls of other shared objects.
Exit clunk_exit __asm__("exit") __attribute__((weak, visibility("hidden"), alias("own_exit")));
