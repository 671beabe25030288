// Threads of the runtime's own. They block signals, which are the program's to handle, and end
// with their work, so a fork finds none missing. The program does not count them as its own if they
// are started between clunk_enter_runtime and clunk_leave_runtime.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { CLUNK_MAX_TEAM = 12 };

bool clunk_start_thread(pthread_t *thread, void *(*routine)(void *), void *argument);

// How many threads it pays to have pass over this much memory.
unsigned clunk_team_size(size_t bytes);

// Calls `work` once for each member, in parallel where threads are to be had, and waits for all.
void clunk_team_run(unsigned size, void (*work)(void *context, unsigned member), void *context);
