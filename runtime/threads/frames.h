// Forks and joins, within a job. These are clunk_fork and clunk_join of <clunk/host.h>.
#pragma once

#include "threads/worker.h"

bool clunk_frame_fork(ClunkFrame **slot, const ClunkSpawn *spawn, const void *record);
void clunk_frame_join(ClunkFrame *frame);

// Returns once the children of all the calling driver's frames have run. Delivers none.
void clunk_finish_drivers_children(void);
