#include "builder/ledger.h"

#include "device/kernel_cache.h"
#include "device/machine.h"
#include "device/needs.h"
#include "exec/module.h"
#include "support/settings.h"

#include <time.h>

// Bad news may come from a passing lack of memory, or from a GPU that was being reset.
enum { RETRY_SECONDS = 3600 };

typedef struct {
    int64_t verdict, time;
} Record;

static ClunkCacheKey key_of(ClunkCacheKey key, const char *subject)
{
    clunk_cache_key_add(&key, subject ? subject : "");
    return key;
}

ClunkLedger clunk_ledger_for_machine(void)
{
    const ClunkSettings *settings = clunk_settings();
    ClunkLedger ledger = {.device = key_of(clunk_machine_key(), settings->candidate)};
    ledger.absence = key_of(ledger.device, "absence");
    clunk_add_libraries_to_key(&ledger.absence);
    ledger.device = key_of(ledger.device, settings->copy_memory ? "copy" : NULL);
    ledger.needs = clunk_settle_process_needs();
    clunk_cache_key_add_bytes(&ledger.device, &ledger.needs, sizeof ledger.needs);
    return ledger;
}

ClunkLedger clunk_ledger_for_module(ClunkLedger ledger, const ClunkModule *module)
{
    const ClunkSettings *settings = clunk_settings();
    ledger.module = ledger.device;
    clunk_cache_key_add_code(&ledger.module, module->clunk_kernel);
    clunk_cache_key_add(&ledger.module, settings->tuning ? settings->tuning : "");
    clunk_cache_key_add(&ledger.module, settings->kernel_path ? settings->kernel_path : "");
    const size_t limits[] = {settings->max_memory, clunk_module_workers(module)};
    clunk_cache_key_add_bytes(&ledger.module, limits, sizeof limits);
    return ledger;
}

static void write_record(ClunkCacheKey key, ClunkVerdict verdict)
{
    Record record = {verdict, time(NULL)};
    clunk_cache_store(clunk_kernel_cache(), key, &record, sizeof record);
}

static bool is_recent(Record record)
{
    return (uint64_t)(time(NULL) - record.time) < RETRY_SECONDS;
}

bool clunk_ledger_lacks_device(const ClunkLedger *ledger)
{
    Record record;
    return clunk_cache_read(clunk_kernel_cache(), ledger->absence, &record, sizeof record) &&
           (is_recent(record) || !clunk_may_have_gpu());
}

void clunk_ledger_note_absence(const ClunkLedger *ledger)
{
    write_record(ledger->absence, CLUNK_FORM_FAILED);
}

bool clunk_ledger_read_costs(const ClunkLedger *ledger, ClunkMeasurement *measurement)
{
    return clunk_cache_read(clunk_kernel_cache(), key_of(ledger->device, "costs"), measurement,
                            sizeof *measurement);
}

void clunk_ledger_write_costs(const ClunkLedger *ledger, const ClunkMeasurement *measurement)
{
    clunk_cache_store(clunk_kernel_cache(), key_of(ledger->device, "costs"), measurement,
                      sizeof *measurement);
}

// All the loop kernels of a module are in one program.
static ClunkCacheKey form_key(const ClunkLedger *ledger, ClunkForm form)
{
    const unsigned program[] = {form.kind, form.kind == CLUNK_WARP_FORM ? form.resume_point : 0,
                                form.is_checked, form.kind == CLUNK_LOOP_FORM ? 0 : form.partition};
    ClunkCacheKey key = ledger->module;
    clunk_cache_key_add_bytes(&key, program, sizeof program);
    return key;
}

ClunkVerdict clunk_ledger_verdict(const ClunkLedger *ledger, ClunkForm form)
{
    Record record;
    ClunkMeasurement measurement;
    if (!clunk_cache_read(clunk_kernel_cache(), form_key(ledger, form), &record, sizeof record))
        return CLUNK_FORM_UNKNOWN;
    if (record.verdict == CLUNK_FORM_STORED)
        return clunk_ledger_read_costs(ledger, &measurement) ? CLUNK_FORM_STORED
                                                             : CLUNK_FORM_UNKNOWN;
    return is_recent(record) ? CLUNK_FORM_FAILED : CLUNK_FORM_UNKNOWN;
}

void clunk_ledger_set_verdict(const ClunkLedger *ledger, ClunkForm form, ClunkVerdict verdict)
{
    if (verdict == CLUNK_FORM_UNKNOWN)
        clunk_cache_remove(clunk_kernel_cache(), form_key(ledger, form));
    else
        write_record(form_key(ledger, form), verdict);
}

ClunkCacheLock clunk_ledger_lock(const ClunkLedger *ledger, ClunkForm form)
{
    return clunk_cache_lock_for(clunk_kernel_cache(), form_key(ledger, form));
}
