// Does what a job's tasks have asked of the host: their output, their frees and their exit.
//
// Note [Early output]
// A long job's output is shown between launches. With shared memory that is all there is to it.
// With copied memory, what has been shown cannot be taken back with the rest of the job. So output
// waits unless the stream would pass it on at once, and it is shown only if the job should stay
// on the device, and to print the same should it start again there. Any other job that goes on
// after an fflush is given up while it has shown nothing, and the threads run it.
#pragma once

#include "exec/executor.h"
#include "jobs/job.h"
#include "jobs/shown.h"

// Their blocks, in order.
typedef struct {
    ClunkWord *items;
    size_t count, capacity;
} ClunkRequestList;

typedef struct ClunkReplay {
    ClunkAttendant attendant;
    ClunkRun *run;
    unsigned needs;
    int program_errno;
    bool has_shown; // So the host cannot run the job instead.
    ClunkShown shown;
    double launched_ms, collected_ms; // When each last happened.

    // Of the current run, which a job may start several of.
    struct {
        uint64_t key;
        ClunkRequestList requests;
        size_t served, due; // How many of those.
        double flushed_ms;  // When the first flush was seen; 0 until then.
    } current;
} ClunkReplay;

// Makes it the attendant of the run. Neither may move until it is released.
void clunk_replay_begin(ClunkReplay *replay, ClunkRun *run, const ClunkJob *job);

// Replays the remaining requests in order, up to the first that ends the program, which is put in
// `ending`.
bool clunk_replay_finish(ClunkReplay *replay, ClunkRequest *ending, ClunkError *error);
void clunk_replay_release(ClunkReplay *replay);

// Separate, since exit handlers may start jobs of their own.
_Noreturn void clunk_end_program(const ClunkRequest *ending);
