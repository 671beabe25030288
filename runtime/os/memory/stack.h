// The bounds of a thread's stack.
#pragma once

#include "support/range.h"

#include <pthread.h>

// Complemented, because an image may scan thread-local data and would take these for pointers.
typedef struct {
    ClunkRange bounds, limits; // As it is, and as it may grow.
} ClunkKnownStack;

// As it may grow. Slow for the main thread, and empty if they are unknown.
ClunkRange clunk_stack_limits(pthread_t thread);

// The calling thread's. On the main thread they include the arguments and the environment. They are
// empty unless they have `frame`, which a coroutine's frames are not in. Slow only when the stack
// is new or has grown.
ClunkRange clunk_stack_bounds(uintptr_t frame);

// Whether the thread is on its own stack, and that may still grow by so much.
bool clunk_stack_has_room(size_t bytes);
