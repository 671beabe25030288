// Decides where jobs run when CLUNK_DEVICE leaves that open, from how earlier ones have fared. Any
// thread may call these. Times are in milliseconds.
#pragma once

#include "jobs/job.h"
#include "policy/dossier.h"

// Below this, a job cannot make up for a launch and a wait.
#define CLUNK_LEAST_JOB_MS 0.05

// Whether a job has to start on the host, unless clunk_expects_gain.
bool clunk_may_choose(const ClunkDossier *dossier);

// Whether work that takes the host this long would be faster on a GPU.
bool clunk_is_parallel(double work_ms, double longest_strand_ms, size_t stack_bytes);

// For a job that has not started.
bool clunk_expects_gain(ClunkDossier *dossier, const ClunkJob *job);

// For a parallel job on the host, with `left_ms` 0 if that is unknown. Starts to open the device if
// the time has come, and returns whether it is open.
bool clunk_note_progress(ClunkDossier *dossier, double spent_ms, double left_ms);

// Returns the least time on the host for which sending a job pays. `job` is one whose data may be
// measured for that, or NULL. With `is_whole`, the device may take as long as it did last time.
double clunk_break_even_ms(ClunkDossier *dossier, const ClunkJob *job, bool is_whole);

// Whether the device, which is open, would soon make up for the host's work on a job.
bool clunk_is_restart_cheap(double spent_ms);

// `work_ms` is the job's whole time on the host, as measured or foreseen, or else 0.
void clunk_note_host_job(ClunkDossier *dossier, bool is_parallel, double spent_ms, double work_ms);
void clunk_note_device_job(ClunkDossier *dossier, double total_ms, double running_ms);
// For a job whose calls have been sent one by one.
void clunk_note_moved_job(ClunkDossier *dossier);

// Whether the device had enough to do to be surely faster than the host.
bool clunk_was_large(double total_ms, double running_ms);
