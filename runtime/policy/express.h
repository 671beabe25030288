// Choosing where a job runs takes about a quarter of a microsecond. After a run of jobs that were
// hardly longer, an entry's next ones just run on the host, until one shows signs of being larger.
#pragma once

#include "jobs/batch.h"
#include "policy/dossier.h"

// `count` is that of a loop's iterations.
void clunk_note_duration(ClunkDossier *dossier, double duration_ms, unsigned long count);

// If so, the hold has ended. The dossier may be NULL.
bool clunk_goes_express(const ClunkDossier *dossier);

void clunk_run_express(ClunkDossier *dossier, ClunkTask task);
// Call this when a poll fires outside a trial: the task that runs express is not tiny after all.
void clunk_interrupt_express(void);

bool clunk_loop_goes_express(const ClunkDossier *dossier, unsigned long count);
void clunk_end_express_loop(ClunkDossier *dossier);
