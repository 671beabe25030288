// How many of the host's threads run tasks, and which of them this is. What programs call is
// declared in <clunk/workers.h>.
//
// The count is open until a job starts: the program may read it and choose another. It is then
// fixed until the program calls __cilkrts_end_cilk, which it may do only between jobs.
#pragma once

#define CLUNK_LINKS_RUNTIME 1

#include <clunk/workers.h>
#include <stdbool.h>

// One word, so that it needs no lock, which a fork could leave held. It guards no other data, so
// all accesses are relaxed.
typedef struct {
    unsigned workers : 15; // What the program is told. 0 until it is first needed.
    unsigned threads : 15; // At most as many.
    unsigned is_chosen : 1, is_fixed : 1;
} ClunkWorkerCount;

// Fixes the count, so every job calls this as it starts. It is from 1 to CLUNK_MAX_WORKERS, and
// includes the calling thread. A malformed CILK_NWORKERS ends the program.
unsigned clunk_thread_count(void);

// Whether the user has chosen that number. If it is 1, all work then runs in the serial order.
bool clunk_thread_count_is_chosen(void);

// The worker's number, in clunk_thread, is 0 on the program's own threads.
