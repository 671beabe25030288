// For CLUNK_REPORT: the lines of the program that have made resident data cross.
#pragma once

#include "device/traffic.h"

typedef struct {
    const char *line;    // As `file:line`.
    bool ends_residency; // Otherwise only a part has crossed.
    size_t times;
    ClunkTraffic traffic;
} ClunkTransferCause;

typedef struct {
    ClunkTransferCause *items;
    size_t count, capacity;
} ClunkTransferCauses;

// Adds it to the same line's, if there is to be a report. One without a line does not count.
void clunk_count_cause(ClunkTransferCauses *causes, ClunkTransferCause cause);
