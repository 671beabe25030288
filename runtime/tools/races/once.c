// Initialisation that the first strand to come does for all. The others wait for it, so it cannot
// race with them, and is not checked.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#define __cilksan__
#include <cilk/cilksan.h>
#include <threads.h>

// Returns whether it did. Where nothing is parallel yet, an initialiser's own tasks are checked.
static bool suspend_checks(void)
{
    if (!clunk_thread.checking)
        return false;
    __cilksan_disable_checking();
    return true;
}

static void resume_checks(const bool *is_suspended)
{
    if (*is_suspended)
        __cilksan_enable_checking();
}

#define SUSPEND_CHECKS \
    const bool is_suspended __attribute__((cleanup(resume_checks), unused)) = suspend_checks()

WRAPPER(int, pthread_once, pthread_once_t *once, void (*initialise)(void))
{
    SUSPEND_CHECKS;
    return real_pthread_once(once, initialise);
}

WRAPPER(void, call_once, once_flag *once, void (*initialise)(void))
{
    SUSPEND_CHECKS;
    real_call_once(once, initialise);
}

// ==== The static variables of C++ functions ====
// These stand in front of the C++ library's, since a C program would have none to wrap.

// The Itanium ABI fixes the first of its 8 bytes.
typedef struct {
    _Atomic bool is_done;
    SpinLock lock;
    bool is_suspended;
} Guard;

WEAK int __cxa_guard_acquire(Guard *guard)
{
    take_spin_lock(&guard->lock);
    if (guard->is_done) {
        release_spin_lock(&guard->lock);
        return 0;
    }
    guard->is_suspended = suspend_checks();
    return 1;
}

WEAK void __cxa_guard_abort(Guard *guard)
{
    resume_checks(&guard->is_suspended);
    release_spin_lock(&guard->lock);
}

WEAK void __cxa_guard_release(Guard *guard)
{
    guard->is_done = true;
    __cxa_guard_abort(guard);
}
