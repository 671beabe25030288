// Reducers that need no views; see compiler/opt/totals.c. CLUNK_TOTALS(X) lists them as
// X(number, Type, identity, object, reduction, bits).

// For the running totals of jobs without joins; see warps.cl.
#define clunk_reduce_add(a, b) ((ulong)(a) + (ulong)(b))
#define clunk_reduce_and(a, b) ((a) & (b))
#define clunk_reduce_or(a, b) ((a) | (b))
#define clunk_reduce_xor(a, b) ((a) ^ (b))
#define clunk_reduce_max max
#define clunk_reduce_min min
#define clunk_reduce_mul(a, b) ((ulong)(a) * (ulong)(b))

// OpenCL has no atomic multiplication, and with compare-and-swap only one of the warps that meet
// would get on. Here a warp leaves its factor in the word, and takes over any that it displaces.
#define clunk_atom_mul(word, factor) \
    for (ClunkTotal carried = (factor); (carried = atom_xchg(word, carried)) != 1;) \
    carried = (ClunkTotal)clunk_reduce_mul(carried, atom_xchg(word, (ClunkTotal)1))

#define clunk_total_add(w, number, object, term) ((w)->total_##number += (term))
#define clunk_total_and(w, number, object, term) ((w)->total_##number &= (term))
#define clunk_total_or(w, number, object, term) ((w)->total_##number |= (term))
#define clunk_total_xor(w, number, object, term) ((w)->total_##number ^= (term))
#define clunk_total_max(w, number, object, term) \
    ((w)->total_##number = max((w)->total_##number, (__typeof__((w)->total_##number))(term)))
#define clunk_total_min(w, number, object, term) \
    ((w)->total_##number = min((w)->total_##number, (__typeof__((w)->total_##number))(term)))

// The suffix is the reduction's name after an underscore, since `min` and `max` may be macros.
#define CLUNK_COMBINE_32(w, Type, suffix, place, term) atomic##suffix(place, term)
#ifdef CLUNK_HAS_LONG_ATOMICS
#define CLUNK_COMBINE_64(w, Type, suffix, place, term) atom##suffix(place, term)
#else
// Nothing reads a reducer before the launch has ended, so its halves need not change at once.
#define CLUNK_COMBINE_64(w, Type, suffix, place, term) \
    clunk##suffix##_halves(w, (volatile global uint *)(place), term, (Type) - 1 < 0)

CLUNK_INLINE void clunk_add_halves(Worker *w, volatile global uint *halves, ulong term,
                                   bool is_signed)
{
    uint low = (uint)term, carry = atomic_add(halves, low) > ~low;
    atomic_add(halves + 1, (uint)(term >> 32) + carry);
}

#define CLUNK_BITWISE_HALVES(reduction) \
    CLUNK_INLINE void clunk_##reduction##_halves(Worker *w, volatile global uint *halves, \
                                                 ulong term, bool is_signed) \
    { \
        atomic_##reduction(halves, (uint)term); \
        atomic_##reduction(halves + 1, (uint)(term >> 32)); \
    }

CLUNK_BITWISE_HALVES(and)
CLUNK_BITWISE_HALVES(or)
CLUNK_BITWISE_HALVES(xor)

// Keeps the term if it is the greater once `flipped` is inverted in both. That takes a lock. Every
// turn makes the same calls whoever holds it, since lanes in lock step that branched might leave
// the holder waiting for the others.
CLUNK_INLINE void clunk_extreme_halves(Worker *w, volatile global uint *halves, ulong term,
                                       ulong flipped)
{
    volatile global uint *lock = &CLUNK_STATUS(w)->totals_lock;
    for (bool is_done = false; !is_done;) {
        uint holds = atomic_cmpxchg(lock, 0, 1) == 0;
        clunk_fence(); // Pairs with the one below.
        ulong old = upsample(atomic_or(halves + 1, 0), atomic_or(halves, 0));
        ulong change = holds & ((term ^ flipped) > (old ^ flipped)) ? term ^ old : 0;
        clunk_xor_halves(w, halves, change, false);
        clunk_fence(); // Pairs with the one above.
        is_done = atomic_sub(lock, holds) & holds;
    }
}

#define clunk_max_halves(w, halves, term, is_signed) \
    clunk_extreme_halves(w, halves, term, (ulong)(is_signed) << 63)
#define clunk_min_halves(w, halves, term, is_signed) \
    clunk_extreme_halves(w, halves, term, ~((ulong)(is_signed) << 63))
#endif

#define CLUNK_BEGIN_TOTAL(number, Type, identity, object, reduction, bits) \
    w->total_##number = identity;
#define CLUNK_END_TOTAL(number, Type, identity, object, reduction, bits) \
    if (w->total_##number != identity) \
        CLUNK_COMBINE_##bits( \
            w, Type, _##reduction, \
            &VOLATILE_AT(Type, OBJECT(object), 0, SURELY(REGION_OF(object, sizeof(Type)))), \
            w->total_##number);
