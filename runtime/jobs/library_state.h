// Lends a job the hidden state of the C library that its tasks use: rand's and the locale's.
// The caller holds the lock on jobs.
#pragma once

#include "jobs/job.h"

// Returns false if the device library cannot stand in for the host's.
bool clunk_lend_library_state(const ClunkJob *job, ClunkError *error);
void clunk_reclaim_library_state(const ClunkJob *job);
