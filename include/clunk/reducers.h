/* What clunkcc puts round the program's uses of reducers, so that each strand has its own views.
 * It is bound by the rules of <clunk/runtime.h>. */
#ifndef CLUNK_REDUCERS_H
#define CLUNK_REDUCERS_H
#pragma GCC system_header

#include <clunk/thread.h>

typedef struct ClunkMonoid {
    void (*clunk_identity)(void *clunk_view);
    void (*clunk_reduce)(void *clunk_left, void *clunk_right);
} ClunkMonoid;

/* These two are not for the leftmost strand. Given a pointer, gcc would warn if the object had no
 * value yet. */
void *clunk_find_view(unsigned long clunk_reducer, const ClunkMonoid *clunk_monoid,
                      unsigned long clunk_size, unsigned long clunk_alignment);
/* The running strand has created the object, so the reducers in it are their own views. */
void clunk_own(unsigned long clunk_address, unsigned long clunk_size);

#define CLUNK_VIEW(pointer, monoid) \
    (clunk_thread.clunk_views \
         ? (__typeof__(pointer))clunk_find_view((unsigned long)(pointer), &(monoid), \
                                                sizeof *(pointer), __alignof__(*(pointer))) \
         : (pointer))

/* Ends a declarator, so that it can stand wherever the variable's own does. */
#define CLUNK_OWN(number, variable) \
    clunk_owned_##number __attribute__((__unused__)) = \
        (clunk_thread.clunk_views ? clunk_own((unsigned long)&(variable), sizeof(variable)) \
                                  : (void)0, \
         (void *)0)

/* A module calls these before main, if it has a reducer whose result may depend on how updates are
 * grouped, or one that may lie in a heap block. */
void clunk_expect_inexact_reducers(void);
void clunk_expect_heap_reducers(void);

#endif
