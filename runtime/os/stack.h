// The bounds of the calling thread's stack.
#pragma once

#include "support/range.h"

// On the main thread they include the arguments and the environment. They are empty unless they
// have `frame`, which a coroutine's frames are not in. Slow only when the stack is new or has
// grown.
ClunkRange clunk_stack_bounds(uintptr_t frame);

// An alternate stack is one that the runtime has moved this thread's program to. `outer_floor` is
// where its frames end on the stack that it came from. The range is empty if there is none.
void clunk_stack_set_alternate(ClunkRange alternate, uintptr_t outer_floor);
ClunkRange clunk_stack_alternate(uintptr_t *outer_floor);
