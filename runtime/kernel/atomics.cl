// Atomic operations on the program's memory. The operations themselves are relaxed; the
// compiler puts clunk_release_memory and clunk_acquire_memory around those that are not.

#define CLUNK_ATOMIC_AT(Type, w, pointer) (&VOLATILE_AT(Type, pointer, 0, INTO_ANYWHERE))
// Bytes and shorts are updated through the word around them.
#define CLUNK_WORD_AROUND(pointer, size, route) \
    ((volatile global uint *)((ulong)CLUNK_ACCESS(global uchar, pointer, 0, size, size, route) & \
                              ~3ul))

// Others must not act on what a task has computed from a faulty read.
CLUNK_INLINE void clunk_release_memory(Worker *w)
{
    if (clunk_has_faulted(w))
        clunk_stop(w, CLUNK_STOP_BAD_ADDRESS, w->fault);
    clunk_fence(); // Pairs with clunk_acquire_memory, or clunk_take_lock.
}

// Returns whether the task must pause, since what it is entitled to see reaches it only with the
// next round. See Note [Visibility].
CLUNK_INLINE bool clunk_acquire_memory(Worker *w)
{
    clunk_fence(); // Pairs with clunk_release_memory.
    if (!CLUNK_COHERENT)
        w->pauses = CLUNK_PATIENCE;
    return !CLUNK_COHERENT;
}

// Only marks a value that a loop may be waiting on.
#define clunk_poll(w) ((void)0)

CLUNK_INLINE uint clunk_load_32(Worker *w, Pointer pointer, uint size)
{
    return *CLUNK_WORD_AROUND(pointer, size, FROM_ANYWHERE) >> 8 * (pointer & 3) &
           UINT_MAX >> (32 - 8 * size);
}

CLUNK_INLINE uint clunk_compare_swap_32(Worker *w, Pointer pointer, uint size, uint expected,
                                        uint desired)
{
    volatile global uint *word = CLUNK_WORD_AROUND(pointer, size, INTO_ANYWHERE);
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

#ifdef CLUNK_HAS_LONG_ATOMICS
#define CLUNK_LONG_AT(w, pointer) CLUNK_ATOMIC_AT(ulong, w, pointer)
#define clunk_load_64(w, pointer, size) VOLATILE_AT(ulong, pointer, 0, FROM_ANYWHERE)
#define clunk_compare_swap_64(w, pointer, size, expected, desired) \
    atom_cmpxchg(CLUNK_LONG_AT(w, pointer), expected, desired)
#define clunk_exchange_64(w, pointer, size, value) atom_xchg(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_add_64(w, pointer, size, value) atom_add(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_and_64(w, pointer, size, value) atom_and(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_or_64(w, pointer, size, value) atom_or(CLUNK_LONG_AT(w, pointer), value)
#define clunk_fetch_xor_64(w, pointer, size, value) atom_xor(CLUNK_LONG_AT(w, pointer), value)
#endif
