// Leaves a job's image on the device for the next job, under a hold (see hold.h). The
// caller holds the lock on jobs.
#pragma once

#include "jobs/attempt.h"

// A zeroed journal has no image.
typedef struct {
    ClunkDevice *device;
    ClunkBuffer *memory; // Where the image is.
    ClunkImage *image;
    unsigned extensions, fresh_starts;
    ClunkRegionSet writes; // Since the last download.
    struct {
        struct ClunkJournalRecord *items;
        size_t count, capacity;
    } records;
    size_t bytes;
} ClunkJournal;

bool clunk_journal_exists(const ClunkJournal *journal);
bool clunk_journal_withholds(const ClunkJournal *journal, ClunkRange range);

typedef enum {
    CLUNK_JOURNAL_RAN,   // The attempt has finished, on the image that has stayed.
    CLUNK_JOURNAL_ENDED, // The job has had no effect, and the host's memory is up to date.
    CLUNK_JOURNAL_LOST,  // The earlier jobs' results could not be brought back.
} ClunkJournalOutcome;

// Needs an image that has stayed. If it ends the journal, the attempt is as new, apart from any
// interruption.
ClunkJournalOutcome clunk_journal_run(ClunkAttempt *attempt);

// Brings back what a finished attempt has written: all of it or, if its image can stay, what the
// host may look at. Takes over the image in either case.
bool clunk_journal_conclude(ClunkAttempt *attempt);

// Brings back the rest. Does nothing if no image has stayed.
bool clunk_journal_end(ClunkJournal *journal, ClunkError *error);
