// How many of the host's threads run tasks, and which of them this is. What programs call is
// declared in <clunk/workers.h>.
//
// The count is open until a job starts: the program may read it and choose another. It is then
// fixed until the program calls __cilkrts_end_cilk, which it may do only between jobs.
#pragma once

#define CLUNK_LINKS_RUNTIME 1

#include <clunk/workers.h>
#include <stdbool.h>

// Fixes the count, so every job calls this as it starts. It is from 1 to CLUNK_MAX_WORKERS, and
// includes the calling thread. A malformed CILK_NWORKERS ends the program.
unsigned clunk_thread_count(void);

// Whether the user has chosen that number. If it is 1, all work then runs in the serial order.
bool clunk_thread_count_is_chosen(void);

// <clunk/workers.h> declares clunk_thread_number, which is 0 on the program's own threads.
