/* OpenCilk's calls for a reducer that starts or ends its life in memory that the program manages
 * itself. Variables and blocks from malloc need neither. A part of <cilk/cilk_api.h>. */
#ifndef CLUNK_REDUCER_API_H
#define CLUNK_REDUCER_API_H
#pragma GCC system_header

#include <stddef.h>

typedef void (*__cilk_identity_fn)(void *);
typedef void (*__cilk_reduce_fn)(void *, void *);

/* Weak, since the serial elision has no runtime. */
void clunk_register_reducer(void *reducer, size_t size) __attribute__((__weak__));
void clunk_unregister_reducer(void *reducer) __attribute__((__weak__));

/* Each use of the reducer has the callbacks from its type. */
static __inline__ __attribute__((__unused__)) void
__cilkrts_reducer_register(void *reducer, size_t size, __cilk_identity_fn identity,
                           __cilk_reduce_fn reduce)
{
    (void)identity, (void)reduce;
    if (clunk_register_reducer)
        clunk_register_reducer(reducer, size);
}

static __inline__ __attribute__((__unused__)) void __cilkrts_reducer_unregister(void *reducer)
{
    if (clunk_unregister_reducer)
        clunk_unregister_reducer(reducer);
}

#endif
