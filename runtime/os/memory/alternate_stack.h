// On a device, depth is limited only by memory. So that a program does not fail for want of one, a
// recursion on the host runs on a stack far larger than a thread's, whose pages cost nothing until
// they are touched.
#pragma once

#include "support/range.h"

#include <stdatomic.h>

typedef struct {
    atomic_size_t bytes; // Of each; 0 until it is first needed.
} ClunkTaskStacks;

typedef struct {
    ClunkRange range; // Empty until it is first needed.
    bool is_in_use;
#if !defined __x86_64__ && !defined __aarch64__
    void (*function)(void *), *argument; // What is about to start on it.
#endif
} ClunkAlternateStack;

// A stack of that kind, or an empty range if there is no room for one.
ClunkRange clunk_map_task_stack(void);

// The next are to suit the limits as they are then.
void clunk_resize_task_stacks(void);

// Calls the function where it stands if the thread is on that stack already, or there is none.
void clunk_run_on_alternate_stack(void (*function)(void *), void *argument);

// A thread keeps its stack from one call to the next, until this.
void clunk_release_alternate_stack(void);

// The one that the thread is on, or an empty range.
ClunkRange clunk_alternate_stack(void);
