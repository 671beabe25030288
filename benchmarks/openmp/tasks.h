/* What the OpenMP task programs share. Where the algorithm allows, their tasks never wait but add
   to one total, because a thread that waits in libgomp runs only its own children. */
#pragma once

#include "../timing.h"

/* Runs a statement, and the tasks that it makes, on all threads. */
#define WITH_THREADS _Pragma("omp parallel") _Pragma("omp single")

static unsigned long total;

static inline void add_to_total(unsigned long value)
{
#pragma omp atomic
    total += value;
}

/* How many levels of the recursion make tasks, unless the program says otherwise. */
static inline int cut_off(void)
{
    const char *setting = getenv("CUT_OFF");
    return setting && atoi(setting) > 0 ? atoi(setting) : 4;
}
