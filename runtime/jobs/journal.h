// Leaves a job's image on the device for the next job, under a hold (see hold.h). The
// caller holds the lock on jobs.
#pragma once

#include "jobs/attempt.h"

bool clunk_journal_exists(void);
bool clunk_journal_withholds(uintptr_t address);

typedef enum {
    CLUNK_JOURNAL_RAN,   // The attempt has finished, on the image that has stayed.
    CLUNK_JOURNAL_ENDED, // The job has had no effect, and the host's memory is up to date.
    CLUNK_JOURNAL_LOST,  // The earlier jobs' results could not be brought back.
} ClunkJournalOutcome;

// Needs an image that has stayed.
ClunkJournalOutcome clunk_journal_run(ClunkAttempt *attempt);

// Brings back what a finished attempt has written: all of it or, if its image can stay, what the
// host may look at. Takes over the image in either case.
bool clunk_journal_conclude(ClunkAttempt *attempt);

// Brings back the rest. Does nothing if no image has stayed.
bool clunk_journal_end(ClunkError *error);
