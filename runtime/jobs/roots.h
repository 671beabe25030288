// What a job names: the objects of its entries, and what its tasks' arguments point at.
#pragma once

#include "jobs/job.h"
#include "residency/image.h"

void clunk_job_add_roots(const ClunkJob *job, ClunkImage *image);

// The regions that the job is expected to write, apart from its results; none if it never writes.
ClunkRegionSet clunk_job_writes(const ClunkJob *job, const ClunkLayout *layout);
// Empty if its tasks have none.
ClunkRange clunk_job_results(const ClunkJob *job);
