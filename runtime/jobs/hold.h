// A thread's hold, which lets its jobs leave their data on the device (see <clunk/holds.h>).
//
//   State     clunk_hold_state            The host's memory
//   settled   0                           is current, and any of it may be touched;
//   holding   IS_HOLDING                  is current, but most may be touched only after a guard;
//   resident  IS_HOLDING | HAS_RESIDENTS  lacks what jobs have written to large objects.
//
// The program's guards go from settled to holding. All other changes are made in hold.c: a job
// leads from holding to resident or back, and clunk_settle from any state to settled.
//
// Between jobs, a thread is resident exactly if journal.c has an image, and it is then the
// program's only thread. Tasks and the bodies of loops have no guards, so the runtime settles
// before it lets the host run one.
#pragma once

#include <clunk/holds.h>
#include <stdbool.h>

static inline bool clunk_is_holding(void)
{
    return clunk_thread.clunk_residency & CLUNK_IS_HOLDING;
}

static inline bool clunk_has_residents(void)
{
    return clunk_thread.clunk_residency & CLUNK_HAS_RESIDENTS;
}

// Called before main. From then on, a thread settles before it runs a signal handler.
void clunk_prepare_holds(void);

// Whether the device has the only copy of something that a job has written.
bool clunk_hold_withholds_results(void);

// After each job on the device, whatever its outcome.
void clunk_hold_note_job(bool has_left_image);

// These bracket the host's part of a job, so that the device's part can still leave its data there.
// The first settles, and returns what the second needs.
bool clunk_hold_suspend(void);
void clunk_hold_resume(bool was_holding);
