// Whether a thread's jobs may leave their data resident on the device (see <clunk/residency.h>).
//
//   State      clunk_residency                   The host's memory
//   unguarded  0                                 is current, and any of it may be touched;
//   guarded    ALLOWS_RESIDENTS                  is current, but most of it is behind guards;
//   resident   ALLOWS_RESIDENTS | HAS_RESIDENTS  lacks what jobs have written to large objects.
//
// The program's guards go from unguarded to guarded. All other changes are made in residents.c: a
// job leads from guarded to resident or back, and clunk_write_back from any state to unguarded.
//
// Between jobs, a thread is resident exactly if journal.c has an image, and it is then the
// program's only thread. Tasks and the bodies of loops have no guards, so the runtime writes back
// before it lets the host run one.
#pragma once

#include <clunk/residency.h>
#include <stdbool.h>

static inline bool clunk_allows_residents(void)
{
    return clunk_thread.clunk_residency & CLUNK_ALLOWS_RESIDENTS;
}

static inline bool clunk_has_residents(void)
{
    return clunk_thread.clunk_residency & CLUNK_HAS_RESIDENTS;
}

// Called before main. From then on, a thread writes back before it runs a signal handler.
void clunk_prepare_residency(void);

// Whether the device has the only copy of something that a job has written.
bool clunk_has_resident_results(void);

// After each job on the device, whatever its outcome.
void clunk_note_residents(bool has_left_image);

// These bracket the host's part of a job, so that the device's part can still leave its data there.
// The first writes back, and returns what the second needs.
bool clunk_suspend_residency(void);
void clunk_resume_residency(bool allowed_residents);
