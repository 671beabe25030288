// What the host's spawns, syncs and calls of entries do: gather a thread's tasks, and run them as
// one job on the device, on the host, or first on one and then on the other.
#include "os/crashes.h"
#include "policy/express.h"
#include "policy/offload.h"
#include "policy/pace.h"
#include "policy/policy.h"
#include "policy/serial.h"
#include "policy/trial.h"
#include "support/settings.h"

// Unless a device is demanded, so few tasks that spawn nothing are not worth one.
enum { FEW_SERIAL_TASKS = 64 };

static CLUNK_THREAD_LOCAL ClunkBatch *pending;

// For tasks that cannot move once they have started.
static bool is_worth_a_device(const ClunkBatch *batch)
{
    bool spawns = false;
    for (size_t i = 0; i < batch->entry_count; i++)
        spawns |= batch->entries[i]->clunk_needs & CLUNK_SPAWNS;
    return spawns || batch->count >= FEW_SERIAL_TASKS || clunk_settings()->device;
}

static void choose_and_run(ClunkBatch *batch, ClunkDossier *dossier)
{
    bool is_loop = !batch->entries[0]->clunk_run_on_host;
    ClunkCosts costs;
    if (clunk_loop_moves(batch, dossier) || clunk_batch_expects_gain(batch, dossier)) {
        if (clunk_offload(batch, &costs))
            clunk_note_device_job(dossier, costs.total_ms, costs.running_ms);
        return;
    }
    if (is_loop)
        clunk_leave_loop_to_host();
    else
        clunk_run_trial(batch, dossier);
}

// Returns false if a cilk_for is left to the caller.
static bool run_pending(void)
{
    ClunkBatch *batch = pending;
    pending = NULL;
    ClunkDossier *dossier = clunk_dossier_of(batch->entries[0]);
    ClunkCosts costs;
    if (batch->count == 1 && batch->entries[0]->clunk_run_on_host && clunk_goes_express(dossier)) {
        clunk_run_express(dossier, clunk_batch_next(batch));
        clunk_batch_deliver_next(batch);
    } else if (clunk_has_device() && clunk_may_choose(dossier)) {
        choose_and_run(batch, dossier);
    } else if (is_worth_a_device(batch)) {
        clunk_offload(batch, &costs);
    } else {
        clunk_finish_serially(batch);
    }
    bool is_finished = batch->finished == batch->count;
    clunk_batch_release(batch);
    return is_finished;
}

void clunk_sync(void)
{
    if (pending)
        run_pending();
}

static void add_pending(const ClunkEntry *entry, const void *arguments,
                        ClunkDestination destination)
{
    if (pending && !clunk_batch_has_room(pending, entry))
        run_pending();
    if (!pending)
        pending = clunk_batch_take();
    clunk_batch_add(pending, entry, arguments, destination);
}

// Inside a task on the host, a spawn is a call.
void clunk_spawn(const ClunkEntry *entry, void *arguments, volatile void *target,
                 ClunkDelivery *deliver)
{
    if (!clunk_on_host) {
        clunk_explain_overflows();
        add_pending(entry, arguments, (ClunkDestination){target, deliver});
        if (!clunk_has_device())
            run_pending();
        return;
    }
    max_align_t result[entry->clunk_result_size / sizeof(max_align_t) + 1];
    entry->clunk_run_on_host(arguments, result);
    if (deliver)
        deliver(target, result);
}

// A cilk_for is a job of its own, also in a task on trial.
static bool call_loop(const ClunkEntry *entry, void *arguments)
{
    const ClunkDossier *dossier = clunk_dossier_of(entry);
    if (clunk_is_serial() || (!pending && clunk_goes_express(dossier)))
        return false;
    // A trial can run only tasks, and a paced loop only itself.
    if (pending &&
        (clunk_may_choose(dossier) || clunk_may_choose(clunk_dossier_of(pending->entries[0]))))
        run_pending();
    add_pending(entry, arguments, (ClunkDestination){0});
    return run_pending();
}

static void call_function(ClunkTask call)
{
    ClunkDossier *dossier = clunk_dossier_of(call.entry);
    clunk_interrupt_express();
    if (!pending && clunk_goes_express(dossier)) {
        clunk_run_express(dossier, call);
        return;
    }
    add_pending(call.entry, call.arguments, (ClunkDestination){call.result, NULL});
    run_pending();
}

int clunk_call(const ClunkEntry *entry, void *arguments, void *result)
{
    clunk_explain_overflows();
    if (!entry->clunk_run_on_host)
        return call_loop(entry, arguments);
    if (clunk_is_serial())
        entry->clunk_run_on_host(arguments, result);
    else if (clunk_is_on_trial())
        clunk_trial_call((ClunkTask){entry, arguments, result});
    else
        call_function((ClunkTask){entry, arguments, result});
    return true;
}
