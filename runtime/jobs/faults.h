// What to do about an access that a kernel has refused to make on a copy of the host's memory.
#pragma once

#include "jobs/attempt.h"

// Brings in what is missing, or takes the checked form. Returns false if neither can help.
bool clunk_mend_fault(ClunkAttempt *attempt);

// Otherwise this sets the error, with the line of the access.
ClunkOutcome clunk_describe_fault(const ClunkAttempt *attempt);
