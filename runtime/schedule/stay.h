// Leaves a job's image on the device for the next job, under a hold (see hold.h). The
// caller holds the lock on jobs.
#pragma once

#include "schedule/attempt.h"

bool clunk_stay_exists(void);
bool clunk_stay_withholds(uintptr_t address);

typedef enum {
    CLUNK_STAY_RAN,   // The attempt has finished, on the image that has stayed.
    CLUNK_STAY_ENDED, // The job has had no effect, and the host's memory is up to date.
    CLUNK_STAY_LOST,  // The earlier jobs' results could not be brought back.
} ClunkStayOutcome;

// Needs an image that has stayed.
ClunkStayOutcome clunk_stay_run(ClunkAttempt *attempt);

// Brings back what a finished attempt has written: all of it or, if its image can stay, what the
// host may look at. Takes over the image in either case.
bool clunk_stay_conclude(ClunkAttempt *attempt);

// Brings back the rest. Does nothing if no image has stayed.
bool clunk_stay_end(ClunkError *error);
