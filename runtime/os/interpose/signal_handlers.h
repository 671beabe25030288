// Stands in front of sigaction and its relatives. The program's handlers are called through the
// runtime (Note [Handlers] in interruptions.h), and those of the OpenCL driver are not installed.
#pragma once

#include <signal.h>
#include <stdbool.h>

// The C library's own.
int clunk_system_sigaction(int number, const struct sigaction *action, struct sigaction *old);

// Whether the program has a handler that may run at any moment. True when in doubt.
bool clunk_program_has_handlers(void);

// Whether one of them is for a timer, and so is likely to run. Likewise.
bool clunk_program_has_timer_handlers(void);

// These bracket the use of the OpenCL driver, on any number of threads.
void clunk_lend_signals(void);
void clunk_reclaim_signals(void);

// Names the signal that this thread is sending to itself; 0 once it has.
void clunk_set_raised_signal(int number);

// Whether this thread may be in a handler, other than of a signal that it has raised.
bool clunk_may_be_interrupted(void);

// Whether this process has come without the handlers of fork, and so may share its parent's memory.
bool clunk_is_vfork_child(void);
