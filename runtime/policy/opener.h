// Opens the device and builds an entry's kernels on another thread, while the program goes on.
#pragma once

#include "policy/dossier.h"

// Does nothing if that has been done, or the thread is busy.
void clunk_start_opening(ClunkDossier *dossier);

// Whether a job of the entry could start on the device at once.
bool clunk_is_open_for(const ClunkDossier *dossier);

// False if the system has no OpenCL driver, as far as can be told without loading one.
bool clunk_may_have_drivers(void);
