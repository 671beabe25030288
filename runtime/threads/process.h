// What the threads do when the program forks, exits, raises a signal or jumps.
#pragma once

#include "threads/worker.h"

// Called once, before main.
void clunk_prepare_threads(void);

// In the serial elision a driver's children have run by now, so this waits for them, unless a
// signal's handler calls it. Returns whether it has waited.
bool clunk_threads_catch_up(void);

// After the program has limited its address space. Later jobs map stacks that suit the limit.
void clunk_threads_release_stacks(void);

// Before a call of exit. Does not return if another task is exiting already.
void clunk_threads_prepare_exit(void);

// Before a call of pthread_exit.
void clunk_threads_prepare_thread_exit(void);

// After a call of raise, whose signal a thread of the pool would keep blocked for ever.
void clunk_threads_take_signal(int number);

// Whether a task's jump leads neither to the stack of a task nor to that of its driver's thread.
bool clunk_threads_jump_to_coroutine(uintptr_t target);

// Drops the tasks that the jump would abandon. If it leaves the job, the root makes it, and this
// does not return.
void clunk_threads_prepare_jump(ClunkJump jump);
