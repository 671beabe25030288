/* What clunkcc puts into the program's drivers, so that data can stay on the device between jobs.
 * A part of <clunk/runtime.h>, and bound by its rules. */
#ifndef CLUNK_HOLDS_H
#define CLUNK_HOLDS_H

/* A guard may name a pointer that is unset or freed where the code behind it does not use it. */
#pragma GCC system_header

#define CLUNK_THREAD_LOCAL __thread __attribute__((__tls_model__("initial-exec")))

/* Under a hold, the host touches no memory without a word, apart from its stack and variables that
 * are smaller than this. So a job may leave all else on the device. */
#define CLUNK_SMALL_OBJECT 4096

enum { CLUNK_IS_HOLDING = 1, CLUNK_HAS_RESIDENTS = 2 };
extern CLUNK_THREAD_LOCAL int clunk_hold_state;

/* Ends the hold, and brings back what is on the device. */
void clunk_settle(void);
/* Likewise, if that includes the object at the address. Given a pointer, gcc would warn if the
 * object had no value yet. A pointer that is indexed may be for another object than that. */
void clunk_touch(unsigned long clunk_address, int clunk_is_indexed);

#define CLUNK_HOLD() ((void)(clunk_hold_state |= CLUNK_IS_HOLDING))
#define CLUNK_SETTLE() (clunk_hold_state ? clunk_settle() : (void)0)
#define CLUNK_GUARD(pointer, is_indexed) \
    (clunk_hold_state & CLUNK_HAS_RESIDENTS ? clunk_touch((unsigned long)(pointer), is_indexed) \
                                            : (void)0)
#define CLUNK_TOUCH(pointer) CLUNK_GUARD(pointer, 0)
#define CLUNK_INDEX(pointer) CLUNK_GUARD(pointer, 1)

/* A guard where only a declaration may stand. */
#define CLUNK_GUARD_DECLARATION(number, guard) \
    int clunk_guard_##number __attribute__((__unused__)) = guard;

static __inline__ __attribute__((__unused__)) void clunk_leave_guarded(const int *clunk_outer)
{
    if (!*clunk_outer)
        CLUNK_SETTLE();
}

/* Starts a function that holds. Its hold outlasts it only if its caller was holding too. */
#define CLUNK_GUARDED \
    signed clunk_outer __attribute__((__cleanup__(clunk_leave_guarded), __unused__)) = \
        clunk_hold_state;

#endif
