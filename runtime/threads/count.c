#include "threads/count.h"

#include <sched.h>
#include <stdlib.h>

CLUNK_THREAD_LOCAL unsigned clunk_thread_number;

unsigned clunk_thread_count(void)
{
    cpu_set_t allowed;
    if (clunk_thread_count_is_chosen())
        return (unsigned)strtoul(getenv("CILK_NWORKERS"), NULL, 10);
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

bool clunk_thread_count_is_chosen(void)
{
    return getenv("CILK_NWORKERS") != NULL;
}
