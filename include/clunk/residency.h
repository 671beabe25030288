/* What clunkcc puts into the program's drivers, so that data can stay on the device between jobs.
 * A part of <clunk/runtime.h>, and bound by its rules. */
#ifndef CLUNK_RESIDENCY_H
#define CLUNK_RESIDENCY_H

/* A guard may name a pointer that is unset or freed where the code behind it does not use it. */
#pragma GCC system_header

#include <clunk/thread.h>

/* While it allows residents, the host touches no memory without a guard, apart from its stack and
 * variables that are smaller than this. So a job may leave all else on the device. */
#define CLUNK_SMALL_OBJECT 4096

/* The bits of clunk_thread.clunk_residency. */
enum { CLUNK_ALLOWS_RESIDENTS = 1, CLUNK_HAS_RESIDENTS = 2 };

/* Writes back what is resident, and allows no more. */
void clunk_write_back(void);
/* Likewise, if that includes the first address or any other before the second. Given pointers, gcc
 * would warn if the object had no value yet. */
void clunk_touch(unsigned long clunk_start, unsigned long clunk_end);

#define CLUNK_ALLOW_RESIDENTS() ((void)(clunk_thread.clunk_residency |= CLUNK_ALLOWS_RESIDENTS))
#define CLUNK_WRITE_BACK() (clunk_thread.clunk_residency ? clunk_write_back() : (void)0)
#define CLUNK_OFFSET(variable, factor, constant) ((unsigned long)(variable) * (factor) + (constant))
#define CLUNK_TOUCH(pointer, start, end) \
    (clunk_thread.clunk_residency & CLUNK_HAS_RESIDENTS \
         ? clunk_touch((unsigned long)(pointer) + (start), (unsigned long)(pointer) + (end)) \
         : (void)0)

/* A guard where only a declaration may stand. */
#define CLUNK_GUARD_DECLARATION(number, guard) \
    int clunk_guard_##number __attribute__((__unused__)) = guard;

static __inline__ __attribute__((__unused__)) void clunk_leave_guarded(const int *clunk_outer)
{
    if (!*clunk_outer)
        CLUNK_WRITE_BACK();
}

/* Starts a function with guards. Residents outlast it only if its caller allows them too. */
#define CLUNK_GUARDED \
    signed clunk_outer __attribute__((__cleanup__(clunk_leave_guarded), __unused__)) = \
        clunk_thread.clunk_residency;

#endif
