/* OpenCilk's runtime interface. */
#ifndef CLUNK_CILK_CILK_API_H
#define CLUNK_CILK_CILK_API_H
#pragma GCC system_header

#include <clunk/reducer_api.h>
#include <clunk/workers.h>
#include <stddef.h>

CLUNK_HEADER_FUNCTION unsigned __cilkrts_get_nworkers(void)
{
    return CLUNK_WORKER_COUNT;
}

CLUNK_HEADER_FUNCTION unsigned __cilkrts_get_worker_number(void)
{
    return (unsigned)clunk_worker_number();
}

CLUNK_HEADER_FUNCTION int __cilkrts_is_initialized(void)
{
    return 1;
}

/* The rest is from Cilk Plus. There is nothing to start, stop or set. */
CLUNK_HEADER_FUNCTION int __cilkrts_get_total_workers(void)
{
    return CLUNK_WORKER_COUNT;
}

CLUNK_HEADER_FUNCTION void __cilkrts_init(void) {}
CLUNK_HEADER_FUNCTION void __cilkrts_end_cilk(void) {}

CLUNK_HEADER_FUNCTION int __cilkrts_set_param(const char *name, const char *value)
{
    (void)name, (void)value;
    return 0;
}

#endif
