/* OpenCilk's runtime interface. */
#ifndef CLUNK_CILK_CILK_API_H
#define CLUNK_CILK_CILK_API_H
#pragma GCC system_header

#include <clunk/workers.h>
#include <stddef.h>

static __inline__ unsigned __cilkrts_get_nworkers(void)
{
    return CLUNK_WORKER_COUNT;
}

static __inline__ unsigned __cilkrts_get_worker_number(void)
{
    return (unsigned)clunk_worker_number();
}

static __inline__ int __cilkrts_is_initialized(void)
{
    return 1;
}

/* The rest is from Cilk Plus. There is nothing to start, stop or set. */
static __inline__ int __cilkrts_get_total_workers(void)
{
    return CLUNK_WORKER_COUNT;
}

static __inline__ void __cilkrts_init(void) {}
static __inline__ void __cilkrts_end_cilk(void) {}

static __inline__ int __cilkrts_set_param(const char *name, const char *value)
{
    (void)name, (void)value;
    return 0;
}

#endif
