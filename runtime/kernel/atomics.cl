// Atomic operations and locks on the program's memory. The operations themselves are relaxed; the
// compiler puts clunk_release_memory and clunk_acquire_memory around those that are not.

#define CLUNK_ATOMIC_AT(Type, w, pointer) \
    ((volatile global Type *)clunk_checked(w, pointer, sizeof(Type)))

// Others must not act on what a task has computed from a faulty read.
CLUNK_INLINE void clunk_release_memory(Worker *w)
{
    if (clunk_has_faulted(w))
        clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, w->fault);
    clunk_fence();
}

// Returns whether the task must pause, since what it is entitled to see reaches it only with the
// next round. See Note [Visibility].
CLUNK_INLINE bool clunk_acquire_memory(Worker *w)
{
    clunk_fence();
    if (!CLUNK_COHERENT)
        w->pauses = CLUNK_PATIENCE;
    return !CLUNK_COHERENT;
}

// Only marks a value that a loop may be waiting on.
#define clunk_poll(w) ((void)0)

// Bytes and shorts are updated through the word around them.
CLUNK_INLINE uint clunk_load_32(Worker *w, Pointer pointer, uint size)
{
    return *CLUNK_ATOMIC_AT(uint, w, pointer & ~(4ul - size)) >> 8 * (pointer & 3) &
           UINT_MAX >> (32 - 8 * size);
}

CLUNK_INLINE uint clunk_compare_swap_32(Worker *w, Pointer pointer, uint size, uint expected,
                                        uint desired)
{
    volatile global uint *word = CLUNK_ATOMIC_AT(uint, w, pointer & ~(4ul - size));
    if (size == 4)
        return atomic_cmpxchg(word, expected, desired);
    uint shift = 8 * (pointer & 3), mask = UINT_MAX >> (32 - 8 * size) << shift;
    uint seen = *word;
    while (((seen ^ expected << shift) & mask) == 0) {
        uint old = seen;
        seen = atomic_cmpxchg(word, old, bitselect(old, desired << shift, mask));
        if (seen == old)
            break;
    }
    return (seen & mask) >> shift;
}

#define CLUNK_UPDATE_32(name, builtin, result) \
    CLUNK_INLINE uint clunk_##name##_32(Worker *w, Pointer pointer, uint size, uint value) \
    { \
        if (size == 4) \
            return atomic_##builtin(CLUNK_ATOMIC_AT(uint, w, pointer), value); \
        uint old, seen = clunk_load_32(w, pointer, size); \
        do { \
            old = seen; \
            seen = clunk_compare_swap_32(w, pointer, size, old, result); \
        } while (seen != old); \
        return old; \
    }

CLUNK_UPDATE_32(exchange, xchg, value)
CLUNK_UPDATE_32(fetch_add, add, old + value)
CLUNK_UPDATE_32(fetch_and, and, (old & value))
CLUNK_UPDATE_32(fetch_or, or, old | value)
CLUNK_UPDATE_32(fetch_xor, xor, old ^ value)

#if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CLUNK_LONG_AT(w, pointer) CLUNK_ATOMIC_AT(ulong, w, pointer)
#define clunk_load_64(w, pointer, size) (*CLUNK_LONG_AT(w, pointer))
#define clunk_compare_swap_64(w, pointer, size, expected, desired) \
    atom_cmpxchg(CLUNK_LONG_AT(w, pointer), expected, desired)
#define clunk_exchange_64(w, pointer, size, value) atom_xchg(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_add_64(w, pointer, size, value) atom_add(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_and_64(w, pointer, size, value) atom_and(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_or_64(w, pointer, size, value) atom_or(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_xor_64(w, pointer, size, value) atom_xor(CLUNK_LONG_AT(w, pointer), value)
#endif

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
    clunk_fence();
    uint difference = CLUNK_COHERENT ? 0 : atomic_or(words + 1, 0) ^ clunk_lock_stamp(w);
    bool is_visible = !difference || difference >> CLUNK_STAMP_WORKER_BITS;
    if (!is_visible)
        atomic_xchg(words, 0);
    w->pauses = is_visible ? 0 : CLUNK_PATIENCE;
    return is_visible;
}

#define clunk_try_lock(w, lock) clunk_take_lock(w, CLUNK_ATOMIC_AT(uint, w, lock), 0, 1)

CLUNK_INLINE void clunk_unlock(Worker *w, Pointer lock)
{
    volatile global uint *words = CLUNK_ATOMIC_AT(uint, w, lock);
    if (!CLUNK_COHERENT)
        atomic_xchg(words + 1, clunk_lock_stamp(w));
    clunk_release_memory(w);
    atomic_xchg(words, 0);
}

// See Note [Owned mutexes]. Gates and holders carry a mark of their run, so that those which an
// earlier job has left mean nothing.
#define CLUNK_RUN_MARK(w) ((uint)((w)->launch.heap_key >> 31) | 1)
#define clunk_holder(w) upsample(CLUNK_RUN_MARK(w), (w)->holder)

CLUNK_INLINE bool clunk_try_gate(Worker *w, Pointer gate)
{
    volatile global uint *words = CLUNK_ATOMIC_AT(uint, w, gate);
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
