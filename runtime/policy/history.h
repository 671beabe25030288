// How the jobs of each site have fared, in this run and in earlier ones of the same command.
// Times are in milliseconds.
#pragma once

#include <clunk/runtime.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A site's next job is taken to be like its last. Zero stands for what is not known.
typedef struct {
    double host_ms;         // On the threads; at least this, if the job moved.
    double device_ms;       // Apart from transfers.
    double device_floor_ms; // A job was not done there in this time.
} ClunkEstimates;

typedef struct {
    size_t jobs;
    double ms;
    const char *reason; // Why the latest ran there.
} ClunkTally;

typedef struct ClunkProfile {
    struct ClunkProfile *next;
    ClunkSite *site;
    // The site's own, or for a driver that of its latest child. NULL if no device can have its
    // jobs.
    const ClunkEntry *_Atomic entry;
    atomic_bool is_large;    // Its next job may be worth a device.
    atomic_bool is_unsuited; // One has done what only the host can.
    atomic_bool has_been_too_large;
    const char *_Atomic reason; // Why the job that is starting runs where it does.

    // The rest is under the lock.
    ClunkEstimates estimates;
    bool has_recalled; // The estimates of earlier runs.
    bool is_narrow;    // It has left most of the threads idle at most of the monitor's looks.
    unsigned looks, narrow_looks;
    double transfer_ms;     // Of all its data, both ways.
    double setup_ms;        // What else the last job that was given up took before it could run.
    double next_measure_ms; // When that may be measured again.
    double device_spent_ms; // Since the threads last ran one.
    unsigned confirmations; // How often they have then been no faster than before.

    ClunkTally on_host, on_device;
    size_t bytes_to_device, bytes_to_host;
} ClunkProfile;

// The program's account with the device; see policy.c.
typedef struct {
    double work_ms; // What the threads took or would have taken for its large jobs.
    double credit_ms;
    unsigned setbacks;
} ClunkAccount;

typedef struct {
    ClunkProfile *profiles; // The newest first.
    ClunkAccount account;
    double expected_work_ms; // As in the last run.
    bool has_waited;         // For the device to open.

    // Of the data that is on the device. Only the program's one thread can have any.
    struct {
        double transfer_ms; // What it would take to bring it back and send it again.
        double replay_ms; // Of the jobs since it came, which a job that is given up has to repeat.
    } resident;
} ClunkHistory;

// Called once, before main.
void clunk_prepare_history(void);

// Whether this is the child of a fork, which leaves storing and reporting to its parent.
bool clunk_history_is_inherited(void);
// For later runs.
void clunk_store_history(void);

ClunkProfile *clunk_add_profile(ClunkSite *site);
static inline ClunkProfile *clunk_profile_of(ClunkSite *site)
{
    // Pairs with the store in clunk_add_profile.
    ClunkProfile *profile = __atomic_load_n(&site->clunk_profile, __ATOMIC_ACQUIRE);
    return profile ? profile : clunk_add_profile(site);
}

// Between these, the thread is in the runtime. The second restores errno and the floating-point
// flags, so all of the policy's arithmetic belongs between them.
ClunkHistory *clunk_lock_history(void);
void clunk_unlock_history(void);

// Takes over what earlier runs have stored of the site, which has an entry. Needs the lock.
void clunk_recall_profile(ClunkProfile *profile);
