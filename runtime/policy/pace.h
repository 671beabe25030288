// Paces a cilk_for that starts on the host: the program asks for a stretch of iterations at a time
// (see <clunk/host.h>), and hands the rest to clunk_call when told to.
#pragma once

#include "jobs/batch.h"
#include "policy/dossier.h"

// Leaves a loop to the host, which ends the hold until the loop moves.
void clunk_leave_loop_to_host(void);

// Whether clunk_call has been given the rest of a loop, and that is worth sending.
bool clunk_loop_moves(const ClunkBatch *batch, ClunkDossier *dossier);
