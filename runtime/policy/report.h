// CLUNK_REPORT: where the jobs of each site ran, and why.
#pragma once

#include "policy/history.h"

// Counts a job that has just ended, here and in CLUNK_STATS, with the reason that its profile has.
void clunk_count_job(ClunkProfile *profile, bool on_device, double ms);
// Likewise, without arithmetic that would raise the program's floating-point flags.
void clunk_count_host_job(ClunkProfile *profile, uint64_t nanoseconds);

// Before a job on the device. Bytes that have come back since the last were that one's results.
void clunk_count_recall(void);

// To standard error. The caller holds the lock on the history.
void clunk_print_report(const ClunkProfile *profiles);
