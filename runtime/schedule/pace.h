// Paces a cilk_for that starts on the host: the program asks for a stretch of iterations at a time
// (see <clunk/host.h>), and hands the rest to clunk_call when told to.
#pragma once

#include "schedule/batch.h"
#include "schedule/dossier.h"

// Whether clunk_call has been given the rest of a loop, and that is worth sending.
bool clunk_loop_moves(const ClunkBatch *batch, ClunkDossier *dossier);
