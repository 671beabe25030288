// The state of this layer; see Note [Contexts] in support/context.h.
#pragma once

#include "jobs/device_context.h"
#include "jobs/library_state.h"
#include "jobs/mpi.h"
#include "jobs/opener.h"
#include "jobs/quiet_calls.h"
#include "jobs/readiness.h"
#include "os/thread_key.h"
#include "residency/statics.h"

typedef struct {
    ClunkDeviceContext candidate; // The device that the program's jobs may go to.
    ClunkReadinessBoard board;    // Of its kernels.
    ClunkOpener opener;
    ClunkStaticRegistry statics;
    ClunkLibraryState library;
    ClunkMpi mpi;
    ClunkQuietCalls quiet_calls;
    ClunkThreadKey spare_batches; // It frees that of a thread that ends.
} ClunkJobs;

extern ClunkJobs clunk_jobs;
