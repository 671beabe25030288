// Stands in front of system, popen, posix_spawn and exec. A worker blocks the program's signals,
// but a process or a thread that one of its tasks starts must not inherit that.
#pragma once

#include <signal.h>

// Names a function that gives the program's mask on a worker, and NULL on any other thread.
void clunk_ask_before_children(const sigset_t *(*program_mask)(void));

// Gives the calling thread the mask that its children should have, and returns the one to put back.
sigset_t clunk_set_mask_for_children(void);
