// What the host does for a job while it runs.
#pragma once

#include "support/error.h"

typedef struct ClunkAttendant {
    // Called between two launches of rounds, when the run's status is up to date. If it fails, so
    // does the run.
    bool (*attend)(struct ClunkAttendant *attendant, ClunkError *error);
    double launch_ms; // The most that the next launch should take, by the executor's estimate.
} ClunkAttendant;
