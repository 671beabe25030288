// Compares the system's count of the process's threads with ours. That reveals those which have not
// come from pthread_create, such as the C library's own for timers and asynchronous input.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

enum { CLUNK_REMEMBERED_ENDS = 256 };

// The counts are to be trusted while as many changes have ended as have begun.
typedef struct {
    atomic_uint begun, ended;
    atomic_int running; // Apart from the main thread, which the system counts even after its end.
    _Atomic pid_t ending[CLUNK_REMEMBERED_ENDS];
    atomic_uint next_end;
} ClunkThreadCounts;

// The first two bracket the call that creates a thread, and the thread calls the third as it ends.
void clunk_census_expect_thread(void);
void clunk_census_confirm_thread(bool has_started);
void clunk_census_remove_thread(void);

// In the child of a fork.
void clunk_census_reset(void);

typedef struct {
    bool has_unknown; // Also when in doubt.
    bool has_ending;  // Some have been removed, but may still be running their destructors.
} ClunkCensus;

// Takes a few microseconds.
ClunkCensus clunk_take_census(void);
