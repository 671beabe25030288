// Reducers that need no views; see compiler/opt/totals.c. CLUNK_TOTALS(X) lists them as
// X(number, Type, identity, object, atomic function).

#if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

// For the running totals of jobs without joins; see warps.cl.
#define clunk_reduce_add(a, b) ((ulong)(a) + (ulong)(b))
#define clunk_reduce_and(a, b) ((a) & (b))
#define clunk_reduce_or(a, b) ((a) | (b))
#define clunk_reduce_xor(a, b) ((a) ^ (b))
#define clunk_reduce_max max
#define clunk_reduce_min min

#define clunk_total_add(w, number, object, term) ((w)->total_##number += (term))
#define clunk_total_and(w, number, object, term) ((w)->total_##number &= (term))
#define clunk_total_or(w, number, object, term) ((w)->total_##number |= (term))
#define clunk_total_xor(w, number, object, term) ((w)->total_##number ^= (term))
#define clunk_total_max(w, number, object, term) \
    ((w)->total_##number = max((w)->total_##number, (__typeof__((w)->total_##number))(term)))
#define clunk_total_min(w, number, object, term) \
    ((w)->total_##number = min((w)->total_##number, (__typeof__((w)->total_##number))(term)))

#define CLUNK_BEGIN_TOTAL(number, Type, identity, object, combine) w->total_##number = identity;
#define CLUNK_END_TOTAL(number, Type, identity, object, combine) \
    if (w->total_##number != identity) \
        combine(&VOLATILE_AT(Type, OBJECT(object), 0, SURELY(REGION_OF(object, sizeof(Type)))), \
                w->total_##number);
