// Lends a job the hidden state of the C library that its tasks use: rand's and the locale's.
// The caller holds the lock on jobs.
#pragma once

#include "device/device.h"
#include "jobs/job.h"
#include "library/state.h"

// What the program's calls of the C library, in any of its files, say about it.
typedef struct {
    const ClunkModule *module;
    bool tests_float_flags, has_system_mutexes;
    const char *redefined; // A function of which the kernel has the library's version, or NULL.
} ClunkHabits;

typedef struct {
    // The variables that the device library declares.
    struct ClunkRandom random;
    struct ClunkCharacters characters;
    int workers, thread;

    unsigned other_generator[2]; // The C library's, while we look at the program's.
    ClunkHabits habits;          // Of the latest module.
} ClunkLibraryState;

// The address of a module's object of this kind, or NULL if it is the program's own.
void *clunk_library_object(ClunkLibraryState *library, int kind);

// Returns false if the device library cannot stand in for the host's.
bool clunk_lend_library_state(ClunkLibraryState *library, const ClunkDevice *device,
                              const ClunkJob *job, ClunkError *error);
void clunk_reclaim_library_state(ClunkLibraryState *library, const ClunkJob *job);
