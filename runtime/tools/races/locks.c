// The locks that the running strand holds. All atomic accesses count as holding one more.
//
// Cilk_lock and a program's own spin locks are known by what they do: an atomic instruction changes
// a word from zero, and another changes it back. A wrong guess hides no race, since two strands
// share such a lock only if the word was cleared between them.
#include "tools/races/detector.h"
#include "tools/races/real.h"

#include <semaphore.h>
#include <stdio.h>
#include <threads.h>

enum { ATOMIC_LOCK = 1, MAX_GUESSES = 64 };

// What is known of an instruction that seems to acquire locks.
enum { GUESS_OPEN, GUESS_RIGHT, GUESS_WRONG };

static const LockSet *add_lock(Detector *detector, const LockSet *others, uintptr_t lock)
{
    Slot *slot =
        clunk_table_add(&detector->arena, &detector->lock_set_table, lock, (uintptr_t)others);
    if (!slot->value) {
        LockSet *set = clunk_arena_take(&detector->arena, sizeof *set);
        *set = (LockSet){others, lock};
        slot->value = (uintptr_t)set;
    }
    return (const LockSet *)slot->value;
}

static void add_to_sets(Detector *detector, HeldLock held)
{
    for (int is_write = 0; is_write <= !held.is_shared; is_write++)
        detector->lock_sets[is_write] =
            add_lock(detector, detector->lock_sets[is_write], held.lock);
}

static void hold(Detector *detector, HeldLock held)
{
    held.acquired = detector->now += TICK;
    *ARRAY_ADD(&detector->arena, detector->held) = held;
    add_to_sets(detector, held);
}

static void drop(Detector *detector, size_t index)
{
    detector->held.count--;
    detector->lock_sets[0] = detector->lock_sets[1] = NULL;
    for (size_t i = 0; i < detector->held.count; i++) {
        detector->held.items[i] = detector->held.items[i + (i >= index)];
        add_to_sets(detector, detector->held.items[i]);
    }
}

// A lock that is taken while nothing is parallel keeps no strands apart.
void clunk_acquire(uintptr_t lock, bool is_shared)
{
    Detector *detector = clunk_thread.detector;
    if (lock && detector && (detector->intervals.count || detector->running_children))
        hold(detector, (HeldLock){.lock = lock, .is_shared = is_shared});
}

static uintptr_t *verdict_on(Detector *detector, uintptr_t code)
{
    return &clunk_table_add(&detector->arena, &detector->guesses, code, 0)->value;
}

bool clunk_release(uintptr_t lock)
{
    Detector *detector = clunk_thread.detector;
    for (size_t i = detector ? detector->held.count : 0; i-- > 0;) {
        HeldLock held = detector->held.items[i];
        if (held.lock != lock)
            continue;
        if (held.guess)
            *verdict_on(detector, held.guess) = GUESS_RIGHT;
        drop(detector, i);
        return true;
    }
    return false;
}

void clunk_guess_acquire(Detector *detector, uintptr_t lock, uintptr_t code)
{
    if (detector->held.count < MAX_GUESSES && *verdict_on(detector, code) != GUESS_WRONG)
        hold(detector, (HeldLock){.lock = lock, .guess = code});
}

// A word that a child leaves set was a claim, as in a search of a graph.
void clunk_drop_guesses(Detector *detector, Stamp since)
{
    for (size_t i = detector->held.count; i-- > 0;) {
        HeldLock held = detector->held.items[i];
        if (!held.guess || held.acquired < since)
            continue;
        uintptr_t *verdict = verdict_on(detector, held.guess);
        *verdict = *verdict == GUESS_RIGHT ? GUESS_RIGHT : GUESS_WRONG;
        drop(detector, i);
    }
}

const LockSet *clunk_locks_of(Detector *detector, const Access *access)
{
    const LockSet *locks = detector->lock_sets[access->is_write];
    return access->is_atomic ? add_lock(detector, locks, ATOMIC_LOCK) : locks;
}

// A parent that holds a lock while it spawns does not keep its children from each other.
bool clunk_excludes(const Detector *detector, const LockSet *locks, Stamp earlier,
                    const Access *access)
{
    for (; locks; locks = locks->others) {
        if (locks->lock == ATOMIC_LOCK && access->is_atomic)
            return true;
        for (size_t i = 0; i < detector->held.count; i++) {
            HeldLock held = detector->held.items[i];
            if (held.lock == locks->lock && held.acquired > earlier &&
                !(held.is_shared && access->is_write))
                return true;
        }
    }
    return false;
}

// ==== The locks of libraries ====

static int note_attempt(int status, const volatile void *lock, bool is_shared)
{
    if (status == 0)
        clunk_acquire((uintptr_t)lock, is_shared);
    return status;
}

#define WRAP_LOCK(name, Lock, is_shared) \
    WRAPPER(int, name, Lock *lock) \
    { \
        return note_attempt(real_##name(lock), lock, is_shared); \
    }

#define WRAP_TIMED_LOCK(name, Lock, is_shared) \
    WRAPPER(int, name, Lock *lock, const struct timespec *deadline) \
    { \
        return note_attempt(real_##name(lock, deadline), lock, is_shared); \
    }

#define WRAP_UNLOCK(name, Lock) \
    WRAPPER(int, name, Lock *lock) \
    { \
        clunk_release((uintptr_t)lock); \
        return real_##name(lock); \
    }

WRAP_LOCK(pthread_mutex_lock, pthread_mutex_t, false)
WRAP_LOCK(pthread_mutex_trylock, pthread_mutex_t, false)
WRAP_TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t, false)
WRAP_UNLOCK(pthread_mutex_unlock, pthread_mutex_t)
WRAP_LOCK(pthread_spin_lock, pthread_spinlock_t, false)
WRAP_LOCK(pthread_spin_trylock, pthread_spinlock_t, false)
WRAP_UNLOCK(pthread_spin_unlock, pthread_spinlock_t)
WRAP_LOCK(pthread_rwlock_rdlock, pthread_rwlock_t, true)
WRAP_LOCK(pthread_rwlock_tryrdlock, pthread_rwlock_t, true)
WRAP_TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t, true)
WRAP_LOCK(pthread_rwlock_wrlock, pthread_rwlock_t, false)
WRAP_LOCK(pthread_rwlock_trywrlock, pthread_rwlock_t, false)
WRAP_TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t, false)
WRAP_UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t)
WRAP_LOCK(mtx_lock, mtx_t, false)
WRAP_LOCK(mtx_trylock, mtx_t, false)
WRAP_TIMED_LOCK(mtx_timedlock, mtx_t, false)
WRAP_UNLOCK(mtx_unlock, mtx_t)
WRAP_LOCK(ftrylockfile, FILE, false)

WRAPPER(void, flockfile, FILE *stream)
{
    real_flockfile(stream);
    clunk_acquire((uintptr_t)stream, false);
}

WRAPPER(void, funlockfile, FILE *stream)
{
    clunk_release((uintptr_t)stream);
    real_funlockfile(stream);
}

// A semaphore may be a lock if a wait empties it.
#define WRAP_WAIT(name) \
    WRAPPER(int, name, sem_t *semaphore) \
    { \
        int status = real_##name(semaphore), rest; \
        if (status == 0 && clunk_thread.checking && sem_getvalue(semaphore, &rest) == 0 && !rest) \
            clunk_guess_acquire(clunk_thread.checking, (uintptr_t)semaphore, CALLER); \
        return status; \
    }

WRAP_WAIT(sem_wait)
WRAP_WAIT(sem_trywait)
WRAP_UNLOCK(sem_post, sem_t)

// ==== OpenMP's critical sections ====
// These stand in front of libgomp's, since other programs would have none to wrap.

static SpinLock unnamed_section;

WEAK void GOMP_critical_name_start(SpinLock *section)
{
    take_spin_lock(section);
    clunk_acquire((uintptr_t)section, false);
}

WEAK void GOMP_critical_name_end(SpinLock *section)
{
    clunk_release((uintptr_t)section);
    release_spin_lock(section);
}

WEAK void GOMP_critical_start(void)
{
    GOMP_critical_name_start(&unnamed_section);
}

WEAK void GOMP_critical_end(void)
{
    GOMP_critical_name_end(&unnamed_section);
}

// ==== <cilk/cilksan.h> ====

void __cilksan_acquire_lock(const void *lock)
{
    clunk_acquire((uintptr_t)lock, false);
}

void __cilksan_release_lock(const void *lock)
{
    clunk_release((uintptr_t)lock);
}

void __cilksan_begin_atomic(void)
{
    if (clunk_thread.detector)
        hold(clunk_thread.detector, (HeldLock){.lock = ATOMIC_LOCK});
}

void __cilksan_end_atomic(void)
{
    clunk_release(ATOMIC_LOCK);
}
