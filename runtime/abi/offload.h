// Sends a batch to the device, and turns what can go wrong there into warnings and errors.
#pragma once

#include "jobs/batch.h"
#include "policy/policy.h"

// Whether the user has said that all jobs go to a device, and it has not failed.
bool clunk_device_is_demanded(void);
// Under CLUNK_MOVE, the fork or iteration at which jobs move; otherwise 0.
long clunk_forced_move(void);

bool clunk_device_has_failed(void);

// Runs and delivers the tasks if the user or the policy says so, and returns whether it has.
bool clunk_offload(ClunkBatch *batch, ClunkProfile *profile, ClunkHeadway headway);
