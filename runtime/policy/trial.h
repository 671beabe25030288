// Starts a job's tasks on the host, and moves what is left of them to the device once they have
// proved large and parallel.
#pragma once

#include "jobs/batch.h"
#include "policy/dossier.h"

// Delivers all the tasks. The dossier is that of the first.
void clunk_run_trial(ClunkBatch *batch, ClunkDossier *dossier);

// Whether this thread is inside that.
bool clunk_is_on_trial(void);

// For when its frames may be about to vanish. Its tasks go on, and a poll starts a new job.
void clunk_abandon_trial(void);

// Runs a call whose poll has fired, on the host or on the device.
void clunk_trial_call(ClunkTask call);

// Says that the time since `start_ms` went on a job of its own, and not on a strand.
void clunk_trial_excuse(double start_ms);
