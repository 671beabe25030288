// Sends a batch to the device, and turns what can go wrong there into warnings and errors.
#pragma once

#include "jobs/batch.h"
#include "policy/dossier.h"

// False under CLUNK_DEVICE=host, once the device has failed, and inside clunk_run_serially.
bool clunk_has_device(void);

typedef struct {
    double total_ms, running_ms;
} ClunkCosts;

// Runs and delivers the tasks that are left. If the device cannot, the host does, and marks their
// entries as unsuited; except for a cilk_for, which it leaves to the caller. Returns whether the
// device did.
bool clunk_offload(ClunkBatch *batch, ClunkCosts *costs);
void clunk_finish_serially(ClunkBatch *batch);

// Counts a job in the profile.
void clunk_report_job(bool on_device, double start_ms);

// Asks the policy about the tasks that are left; see policy.h.
bool clunk_batch_expects_gain(const ClunkBatch *batch, ClunkDossier *dossier);
double clunk_batch_break_even_ms(const ClunkBatch *batch, ClunkDossier *dossier, bool is_whole);
