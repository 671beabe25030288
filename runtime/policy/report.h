// CLUNK_REPORT: where the jobs of each site ran and why, and which lines made their data cross.
#pragma once

#include "device/traffic.h"
#include "policy/history.h"

// Each thread that starts jobs has one.
typedef struct {
    ClunkProfile *profile; // Whose job was last on the device.
    ClunkTraffic traffic;  // That has been counted.
} ClunkLastCount;

// Counts a job that has just ended, here and in CLUNK_STATS, with the reason that its profile has.
void clunk_count_job(ClunkLastCount *last, ClunkProfile *profile, bool on_device, double ms);
// Likewise, without arithmetic that would raise the program's floating-point flags.
void clunk_count_host_job(ClunkLastCount *last, ClunkProfile *profile, uint64_t nanoseconds);

// Before a job on the device. Bytes that have come back since the last were that one's results.
void clunk_count_write_back(ClunkLastCount *last);

// To standard error, if the user has asked for it.
void clunk_print_report(ClunkLastCount *last);
