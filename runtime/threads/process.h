// What the threads do when the program forks, exits or jumps.
#pragma once

#include "threads/worker.h"

// Called before main.
void clunk_prepare_threads(void);

// Before a call of exit. Does not return if another task is exiting already.
void clunk_threads_prepare_exit(void);

// Drops the tasks that a jump to this place on a stack would abandon. If that is outside the
// job, its root makes the jump, and this does not return.
void clunk_threads_prepare_jump(ClunkJump jump, uintptr_t target);
