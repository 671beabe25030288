// What builders have found out, kept in the cache for programs that have loaded no OpenCL driver.
// It is only ever a hint: a kernel itself is found by its source, options, device and OpenCL
// driver.
#pragma once

#include "device/cache.h"
#include "device/costs.h"
#include "exec/form.h"

// Selects the records about one module, on one machine with one set of settings.
typedef struct {
    ClunkCacheKey device, absence, module;
    unsigned needs; // Of the program, which bear on the choice of its device.
} ClunkLedger;

// The first is about no module yet. The functions after these need a cache (kernel_cache.h).
ClunkLedger clunk_ledger_for_machine(void);
ClunkLedger clunk_ledger_for_module(ClunkLedger ledger, const ClunkModule *module);

// Whether a builder has found no device that fits the candidate.
bool clunk_ledger_lacks_device(const ClunkLedger *ledger);
void clunk_ledger_note_absence(const ClunkLedger *ledger);

typedef struct {
    ClunkDeviceCosts costs;
    bool is_provisional; // The machine was busy, so the next builder measures again.
} ClunkMeasurement;

bool clunk_ledger_read_costs(const ClunkLedger *ledger, ClunkMeasurement *measurement);
void clunk_ledger_write_costs(const ClunkLedger *ledger, const ClunkMeasurement *measurement);

typedef enum { CLUNK_FORM_UNKNOWN, CLUNK_FORM_STORED, CLUNK_FORM_FAILED } ClunkVerdict;

// Forms that share a program share a verdict and a lock. None counts as stored without the costs.
ClunkVerdict clunk_ledger_verdict(const ClunkLedger *ledger, ClunkForm form);
void clunk_ledger_set_verdict(const ClunkLedger *ledger, ClunkForm form, ClunkVerdict verdict);
ClunkCacheLock clunk_ledger_lock(const ClunkLedger *ledger, ClunkForm form);
