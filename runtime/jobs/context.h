// The state of this layer; see Note [Contexts] in support/context.h.
#pragma once

#include "jobs/device_context.h"
#include "jobs/library_state.h"
#include "jobs/opener.h"
#include "jobs/readiness.h"
#include "residency/statics.h"

typedef struct {
    ClunkDeviceContext candidate; // The device that the program's jobs may go to.
    ClunkReadinessBoard board;    // Of its kernels.
    ClunkOpener opener;
    ClunkStaticRegistry statics;
    ClunkLibraryState library;
} ClunkJobs;

extern ClunkJobs clunk_jobs;
