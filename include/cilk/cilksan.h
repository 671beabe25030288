/* OpenCilk's interface to the race detector. Without -fsanitize=cilk, its calls do nothing. */
#ifndef CLUNK_CILK_CILKSAN_H
#define CLUNK_CILK_CILKSAN_H
#pragma GCC system_header

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cilksan__
/* Accesses between these two are neither checked nor remembered. Pairs may nest. */
void __cilksan_disable_checking(void);
void __cilksan_enable_checking(void);
__extension__ bool __cilksan_is_checking_enabled(void);

/* Accesses count as holding the lock, which may be any address. Nothing waits. */
void __cilksan_acquire_lock(const void *);
void __cilksan_release_lock(const void *);

/* Accesses count as atomic. */
void __cilksan_begin_atomic(void);
void __cilksan_end_atomic(void);
#else
#define CLUNK_IGNORED_CALL static __inline__ __attribute__((__unused__))
CLUNK_IGNORED_CALL void __cilksan_disable_checking(void) {}
CLUNK_IGNORED_CALL void __cilksan_enable_checking(void) {}
__extension__ CLUNK_IGNORED_CALL bool __cilksan_is_checking_enabled(void) { return false; }
CLUNK_IGNORED_CALL void __cilksan_acquire_lock(const void *lock) { (void)lock; }
CLUNK_IGNORED_CALL void __cilksan_release_lock(const void *lock) { (void)lock; }
CLUNK_IGNORED_CALL void __cilksan_begin_atomic(void) {}
CLUNK_IGNORED_CALL void __cilksan_end_atomic(void) {}
#undef CLUNK_IGNORED_CALL
#endif

/* A lock is known by its address, and needs no registering. */
static __inline__ __attribute__((__unused__)) void __cilksan_register_lock_explicit(const void *lock)
{
    (void)lock;
}

static __inline__ __attribute__((__unused__)) void
__cilksan_unregister_lock_explicit(const void *lock)
{
    (void)lock;
}

typedef struct Cilksan_fake_mutex {
    int fake_mutex;
} Cilksan_fake_mutex;

#ifdef __cplusplus
}

class Cilksan_fake_lock_guard {
    const void *lock_;

public:
    Cilksan_fake_lock_guard(const void *lock) : lock_(lock) { __cilksan_acquire_lock(lock_); }
    ~Cilksan_fake_lock_guard() { __cilksan_release_lock(lock_); }
};
#endif

#endif
