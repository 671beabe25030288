// What the runtime knows of each entry: the compiler's summary, and how its jobs have fared.
#pragma once

#include <clunk/runtime.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct ClunkDossier {
    const ClunkEntry *entry;
    struct ClunkDossier *next;

    atomic_bool is_ready;        // The device is open and has the entry's kernels.
    atomic_bool is_unsuited;     // A job has had to come back to the host.
    atomic_bool overruns;        // Its jobs need the patient form.
    atomic_bool is_promising;    // Its next job may be worth a device.
    _Atomic double iteration_ms; // Of a cilk_for, on the host.

    // See express.h.
    atomic_uint tiny_streak;
    atomic_ulong tiny_count;
    atomic_long last_tick;

    // The rest is policy.c's, under its lock. All is of the latest job that could tell.
    double host_ms;         // At least this, if it moved. 0 if it was not parallel.
    double device_ms;       // Apart from transfers.
    double transfer_ms;     // Of all its data, both ways.
    double next_measure_ms; // When that may be measured again.
    double presumed_ms;     // What the host would have taken for the jobs since it last ran one.
    unsigned setbacks;      // How often the device has proved slower.
    bool was_large;         // It ran on the device, and kept it busy.
} ClunkDossier;

// NULL if the entry has no summary.
ClunkDossier *clunk_dossier_of(const ClunkEntry *entry);
