// Decides when a handler of the program's runs.
//
// Note [Handlers]
//
// A handler may read or write any of the program's data, start jobs, exit or jump. So:
//
//   The signal finds its thread        The handler runs
//   in the program                     at once, when what jobs left on the device has come back;
//   in the threads' scheduler          when the thread leaves that;
//   in a job that admits handlers      at once, and a jump out of it waits for the job to stop;
//   anywhere else in the runtime       when the thread leaves the runtime.
//
// A job admits handlers while the host's memory is as it was at the job's start, or is shared with
// the device. One that does not stops at the end of a launch, if a signal has waited too long.
#pragma once

#include "os/signals/jumps.h"

#include <signal.h>

typedef void ClunkHandler(int number, siginfo_t *information, void *context);

typedef struct {
    ClunkHandler *handler;
    int number;
    siginfo_t *information;
    void *context;
} ClunkSignal;

// Whether the signal comes from the thread's own instructions, which cannot go on without it.
bool clunk_is_fault(int number);

// For the system's handler. Calls the program's, or else returns false and has the signal sent
// again later.
bool clunk_take_signal(const ClunkSignal *signal);

// Set by the next two. Either may be NULL.
typedef struct {
    void (*before)(void);
    bool (*postpones)(void);
} ClunkHandlerHooks;

// Names the function that brings the host's memory up to date.
void clunk_call_before_handlers(void (*write_back)(void));

// Names one that tells whether a signal has to wait, and then arranges for the thread to take it.
void clunk_ask_before_handlers(bool (*postpones)(void));

// Whether the thread is in a handler that has interrupted the runtime, whose locks it may hold.
bool clunk_has_interrupted_runtime(void);

// What signals may do to a job on a device, and what they have done.
typedef struct {
    volatile bool admits_handlers;
    uint64_t patience; // How many nanoseconds a signal waits for the job to end.

    volatile bool has_run_handler, has_stopped;
    ClunkJumpFunction *volatile jump; // If not NULL, a handler has left by this.
    void *place;
    int value;
    sigset_t mask;
} ClunkInterruptions;

typedef struct {
    ClunkInterruptions *volatile job;
    struct ClunkIntrusion *volatile intrusion; // The handler that has interrupted the runtime.
    volatile uint64_t postponed_at;            // When the oldest signal began to wait.
} ClunkThreadSignals;

// Names those of the calling thread's job; NULL once that is over.
void clunk_set_interruptions(ClunkInterruptions *interruptions);

// The job, if there is one, is about to change the host's memory.
void clunk_postpone_handlers(void);

// Asked between launches.
bool clunk_signal_stops_job(void);

// For a handler that has interrupted the runtime. If the jump would leave a job, this goes back to
// the job, which keeps the jump for later. Otherwise it returns whether the jump is safe.
bool clunk_postpone_jump(ClunkJumpFunction *jump, void *place, int value);

// Makes the jump that a job has kept, if any.
void clunk_make_postponed_jump(const ClunkInterruptions *interruptions);
