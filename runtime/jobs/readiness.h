// How far each entry is from being able to run on the candidate device. Kernels are built by a
// process of their own and loaded by a thread of their own, so no job waits for either, and no
// compiler's crash can reach the program.
//
//   NOT_BUILT -> BUILDING -> BUILT -> OPENING -> READY
//
// The first and third steps are the caller's to take. An entry goes back to OPENING if a job ends
// as CLUNK_JOB_NOT_READY, and from there to BUILDING if the cache lacks the form. Any state may
// give way to NO_DEVICE, which is final.
//
// Where jobs wait for builds (CLUNK_DEVICE or CLUNK_MOVE is set), every entry is READY, or
// NO_DEVICE for "host". Any thread may call these functions, and they keep errno.
#pragma once

#include "builder/ledger.h"
#include "device/costs.h"
#include "exec/form.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum {
    CLUNK_NO_DEVICE, // There is no candidate, it cannot run the entry, or the build has failed.
    CLUNK_NOT_BUILT,
    CLUNK_BUILDING,
    CLUNK_BUILT, // In the cache; the device or the kernel is not loaded yet.
    CLUNK_OPENING,
    CLUNK_READY, // A job of the entry starts at once.
} ClunkReadiness;

enum { CLUNK_READINESS_BUCKETS = 251 };

typedef struct {
    struct ClunkReadinessRecord *_Atomic buckets[CLUNK_READINESS_BUCKETS], *_Atomic latest;
    pthread_mutex_t lock; // Never held while an OpenCL driver is called.
    pthread_cond_t changed;
    bool is_surveyed, lacks_device;
    bool is_awaited; // A job has waited for the device to open.
    bool has_opened;
    ClunkLedger ledger;
    char **environment;      // The builder's; NULL if there can be none.
    _Atomic double delay_ms; // For the next builder.
    ClunkDeviceCosts costs;
    atomic_bool has_costs; // They never change after that.
} ClunkReadinessBoard;

// Called once, before main.
void clunk_prepare_readiness(void);

// Never loads an OpenCL driver. It reads some small files the first time that it meets an entry,
// and now and then while that is BUILDING.
ClunkReadiness clunk_readiness(const ClunkEntry *entry);

// Whether clunk_readiness has said NO_DEVICE. Reads no file.
bool clunk_is_known_to_lack_device(const ClunkEntry *entry);

// Builds the entry's form, then those of the module's other entries that have been asked about,
// then those that their jobs may fall back on. The builder first waits for `delay_ms`, or until
// this process has ended.
void clunk_start_building(const ClunkEntry *entry, double delay_ms);

// Loads the entry's form, and then what else the cache has for the module. The program may exit or
// fork meanwhile. Where a thread cannot be made safe against exit, as in a library that came by
// dlopen (Note [Exit] in os/interpose/exit_handlers.h), the caller does the loading.
void clunk_start_opening(const ClunkEntry *entry);

// Returns once the entry is not OPENING, or after so long.
void clunk_await_opening(const ClunkEntry *entry, double most_ms);

// Valid once any entry has been BUILT or READY. Zeros where jobs wait for builds.
ClunkDeviceCosts clunk_device_costs(void);

// For a job that could not go on without this form: takes the next step towards it.
void clunk_request_form(const ClunkEntry *entry, ClunkForm form);
