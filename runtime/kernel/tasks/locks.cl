// Locks in the program's memory.

#define CLUNK_LOCK_AT(w, lock) CLUNK_WORDS_AT(lock, 2, INTO_ANYWHERE)
#define CLUNK_WORDS_AT(pointer, count, route) \
    CLUNK_ACCESS(volatile global uint, pointer, 0, (count) * sizeof(uint), sizeof(uint), route)

// A lock is two words. The first is 0 while it is free. Without a real fence, the second says who
// released it last and in which round, since until the next only that worker sees what it guards.
enum { CLUNK_STAMP_WORKER_BITS = 20 };

CLUNK_INLINE uint clunk_lock_stamp(const Worker *w)
{
    return (w->launch.round + 1) << CLUNK_STAMP_WORKER_BITS | w->id;
}

// Changes the first word from `vacant` to `taken`.
CLUNK_INLINE bool clunk_take_lock(Worker *w, volatile global uint *words, uint vacant, uint taken)
{
    if (clunk_has_faulted(w) || words[0] != vacant ||
        atomic_cmpxchg(words, vacant, taken) != vacant)
        return false;
    clunk_fence(); // Pairs with the release in clunk_unlock.
    uint difference = CLUNK_COHERENT ? 0 : atomic_or(words + 1, 0) ^ clunk_lock_stamp(w);
    bool is_visible = !difference || difference >> CLUNK_STAMP_WORKER_BITS;
    if (!is_visible)
        atomic_xchg(words, 0);
    w->pauses = is_visible ? 0 : CLUNK_PATIENCE;
    return is_visible;
}

#define clunk_try_lock(w, lock) clunk_take_lock(w, CLUNK_LOCK_AT(w, lock), 0, 1)

CLUNK_INLINE void clunk_unlock(Worker *w, Pointer lock)
{
    volatile global uint *words = CLUNK_LOCK_AT(w, lock);
    if (!CLUNK_COHERENT)
        atomic_xchg(words + 1, clunk_lock_stamp(w));
    clunk_release_memory(w); // Pairs with the fence in clunk_take_lock.
    atomic_xchg(words, 0);
}

// See Note [Owned mutexes]. Gates and holders carry a mark of their run, so that those which an
// earlier job has left mean nothing.
#define CLUNK_RUN_MARK(w) ((uint)((w)->launch.heap_key >> 31) | 1)
#define clunk_holder(w) upsample(CLUNK_RUN_MARK(w), (w)->holder)

CLUNK_INLINE bool clunk_try_gate(Worker *w, Pointer gate)
{
    volatile global uint *words = CLUNK_LOCK_AT(w, gate);
    uint seen = words[0];
    return seen != CLUNK_RUN_MARK(w) && clunk_take_lock(w, words, seen, CLUNK_RUN_MARK(w));
}

// A holder is named by a block, which counts its gates.
CLUNK_RARE void clunk_begin_holding(Worker *w)
{
    uint gates = w->holder ? *CLUNK_IN_POOL(Any_uint, w, w->holder) : 0;
    if (!w->holder)
        w->holder = clunk_allocate(w, sizeof gates);
    *CLUNK_IN_POOL(Any_uint, w, w->holder) = gates + 1;
}

CLUNK_RARE void clunk_end_holding(Worker *w)
{
    if (--*CLUNK_IN_POOL(Any_uint, w, w->holder))
        return;
    clunk_free(w, w->holder, sizeof(uint));
    w->holder = 0;
}

#define clunk_unsupported_mutex(w) clunk_stop(w, CLUNK_STOP_MUTEX, 0)
