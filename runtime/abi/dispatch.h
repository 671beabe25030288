// Apart from these, dispatch.c has what <clunk/runtime.h> declares.
#pragma once

// Called once, before main.
void clunk_prepare_dispatch(void);

// Runs the children that the calling driver has batched for a device, on the threads. The
// serial elision has run them by the time that it jumps, exits or forks.
void clunk_run_batched_children(void);
// A handler's exit is not to wait for them.
void clunk_run_batched_children_unless_signalled(void);
