// For sections of a few instructions. A zeroed lock is free.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_bool is_held;
} ClunkSpinLock;

static inline void clunk_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb"); // Most cores take no time over `yield`.
#endif
}

static inline bool clunk_spin_try_lock(ClunkSpinLock *lock)
{
    // Pairs with clunk_spin_unlock.
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

// The holder may have lost its core.
static inline void clunk_spin_lock(ClunkSpinLock *lock)
{
    for (unsigned spins = 1; __builtin_expect(!clunk_spin_try_lock(lock), 0);)
        while (atomic_load_explicit(&lock->is_held, memory_order_relaxed)) {
            if (spins++ % 128 == 0)
                sched_yield();
            clunk_relax();
        }
}

static inline void clunk_spin_unlock(ClunkSpinLock *lock)
{
    // Pairs with clunk_spin_try_lock.
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}
