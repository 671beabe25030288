#include "jobs/readiness.h"

#include "builder/launch.h"
#include "device/kernel_cache.h"
#include "device/machine.h"
#include "exec/module.h"
#include "jobs/context.h"
#include "jobs/loading.h"
#include "jobs/opener.h"
#include "os/in_runtime.h"
#include "os/memory/address_space.h"
#include "os/process/last_thread.h"
#include "os/process/opencl_use.h"
#include "support/array.h"
#include "support/own_threads.h"
#include "support/recorder.h"
#include "support/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 20, MAX_EXIT_WAIT_MS = 200, MAX_AWAIT_MS = 1 << 30 };

// One for each entry that has been asked about. Never freed.
typedef struct ClunkReadinessRecord {
    const ClunkEntry *entry;
    struct ClunkReadinessRecord *next_in_bucket, *earlier;
    ClunkLedger ledger;
    // Changed only under the lock.
    _Atomic ClunkReadiness state;
    _Atomic double next_look_ms; // At the ledger, while BUILDING.
    ClunkForm wanted;            // What the state is about.
    bool is_launching;           // A thread is starting a builder for that.
    bool has_had_builder;        // One of this process's has been started for it.
    atomic_bool is_handed_over;  // No launch needs this process to live on.
} Record;

static ClunkReadinessBoard *const board = &clunk_jobs.board;

static void lock_board(void)
{
    pthread_mutex_lock(&board->lock);
}

static void unlock_board(void)
{
    pthread_mutex_unlock(&board->lock);
}

// The child has none of the threads. It can still follow a builder's progress.
static void unlock_in_child(void)
{
    for (Record *record = board->latest; record; record = record->earlier) {
        record->is_launching = false;
        record->is_handed_over = true;
    }
    board->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    unlock_board();
}

void clunk_prepare_readiness(void)
{
    clunk_opener_prepare();
    pthread_atfork(lock_board, unlock_board, unlock_in_child);
}

// What a call from the program must leave as it was.
typedef struct {
    int program_errno, cancellation;
} Caller;

static Caller enter(void)
{
    Caller caller = {.program_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancellation);
    clunk_enter_runtime();
    lock_board();
    return caller;
}

static void leave(Caller caller)
{
    unlock_board();
    clunk_leave_runtime();
    pthread_setcancelstate(caller.cancellation, NULL);
    errno = caller.program_errno;
}

// From here to the interface, functions are called under the lock unless they take it.

static void set_state(Record *record, ClunkReadiness state)
{
    CLUNK_ASSERT(record->state != CLUNK_NO_DEVICE);
    record->state = state;
    pthread_cond_broadcast(&board->changed);
}

// Without a cache, each run would start a builder to find out, which is not worth a long shot.
static bool is_worth_a_builder(void)
{
    return strcasecmp(clunk_settings()->candidate, "gpu") != 0 || clunk_may_have_gpu();
}

static void survey_machine(void)
{
    board->is_surveyed = true;
    // An OpenCL driver reserves gigabytes, and may abort if it cannot.
    if (clunk_has_address_limit() || !clunk_may_have_opencl())
        return;
    board->ledger = clunk_ledger_for_machine();
    // Copied now, so that the builder sees the devices that the ledger is about.
    if (clunk_kernel_cache() ? !clunk_ledger_lacks_device(&board->ledger) : is_worth_a_builder())
        board->environment = clunk_builder_environment();
}

static void set_costs(ClunkDeviceCosts costs)
{
    if (!board->has_costs) {
        board->costs = costs;
        board->has_costs = true;
    }
}

static ClunkReadiness consult_ledger(const Record *record)
{
    if (!clunk_kernel_cache())
        return CLUNK_NOT_BUILT;
    ClunkVerdict verdict = clunk_ledger_verdict(&record->ledger, record->wanted);
    ClunkMeasurement measurement;
    if (verdict == CLUNK_FORM_STORED && clunk_ledger_read_costs(&record->ledger, &measurement)) {
        set_costs(measurement.costs);
        return CLUNK_BUILT;
    }
    return verdict == CLUNK_FORM_FAILED ? CLUNK_NO_DEVICE : CLUNK_NOT_BUILT;
}

static bool are_siblings(const Record *a, const Record *b)
{
    return a->entry->clunk_module == b->entry->clunk_module;
}

static ClunkReadiness first_state(Record *record)
{
    const ClunkSettings *settings = clunk_settings();
    if (settings->host_only || settings->waits_for_builds)
        return settings->host_only ? CLUNK_NO_DEVICE : CLUNK_READY;
    if (!board->is_surveyed)
        survey_machine();
    if (board->lacks_device || !board->environment)
        return CLUNK_NO_DEVICE;
    const Record *sibling = board->latest;
    while (sibling && !are_siblings(sibling, record))
        sibling = sibling->earlier;
    record->ledger = sibling ? sibling->ledger
                             : clunk_ledger_for_module(board->ledger, record->entry->clunk_module);
    return consult_ledger(record);
}

static Record *_Atomic *bucket_of(const ClunkEntry *entry)
{
    return &board->buckets[(uintptr_t)entry % CLUNK_READINESS_BUCKETS];
}

// Needs no lock.
static Record *find_record(const ClunkEntry *entry)
{
    Record *record = *bucket_of(entry);
    while (record && record->entry != entry)
        record = record->next_in_bucket;
    return record;
}

// Returns NULL when out of memory.
static Record *record_of(const ClunkEntry *entry)
{
    Record *record = find_record(entry);
    if (record || !(record = malloc(sizeof *record)))
        return record;
    *record = (Record){.entry = entry,
                       .next_in_bucket = *bucket_of(entry),
                       .earlier = board->latest,
                       .wanted = clunk_entry_form(entry),
                       .is_handed_over = true};
    record->state = first_state(record);
    board->latest = record;
    *bucket_of(entry) = record;
    return record;
}

typedef struct {
    ClunkForm *items;
    size_t count, capacity;
} FormList;

static void add_form(FormList *forms, ClunkForm form)
{
    for (size_t i = 0; i < forms->count; i++)
        if (clunk_forms_are_equal(forms->items[i], form))
            return;
    if (CLUNK_MAKE_ROOM(forms))
        forms->items[forms->count++] = form;
}

// Adds those that the module's jobs may turn out to need, the likeliest first.
static void add_fallbacks(FormList *forms, const Record *record)
{
    static const ClunkFormKind kinds[] = {CLUNK_GENERAL_FORM, CLUNK_PREEMPTIBLE_FORM};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        for (const Record *other = board->latest; other; other = other->earlier)
            if (are_siblings(other, record))
                add_form(forms, clunk_fallback_form(kinds[i], clunk_entry_form(other->entry)));
}

static void begin_building(Record *record);

// Only a process's first load opens the device. Beside busy workers that takes longer than it need.
static void revise_open_time(const Record *record, double open_ms)
{
    ClunkMeasurement stored;
    if (!board->has_opened && clunk_kernel_cache() &&
        clunk_ledger_read_costs(&record->ledger, &stored) &&
        (open_ms < 0.75 * stored.costs.open_ms ||
         (board->is_awaited && open_ms > 1.5 * stored.costs.open_ms))) {
        stored.costs.open_ms = open_ms;
        clunk_ledger_write_costs(&record->ledger, &stored);
    }
    board->has_opened = true;
}

// Takes the lock. Only the opener loads, so nothing else changes the record meanwhile.
static void load_wanted(Record *record)
{
    double start_ms = clunk_now_ms();
    ClunkLoad load = clunk_load_form(record->entry->clunk_module, record->wanted);
    double open_ms = clunk_now_ms() - start_ms;
    lock_board();
    if (load == CLUNK_LOADED)
        revise_open_time(record, open_ms);
    if (load == CLUNK_LOAD_MISSING && clunk_kernel_cache())
        clunk_ledger_set_verdict(&record->ledger, record->wanted, CLUNK_FORM_UNKNOWN);
    if (load == CLUNK_LOAD_MISSING)
        begin_building(record);
    else
        set_state(record, load == CLUNK_LOADED ? CLUNK_READY : CLUNK_NO_DEVICE);
    unlock_board();
}

// The opener's work, which takes the lock.
static void open_module(void *argument)
{
    Record *record = argument;
    load_wanted(record);
    lock_board();
    for (Record *other = board->latest; other; other = other->earlier) {
        if (other == record || !are_siblings(other, record) || other->state != CLUNK_BUILT)
            continue;
        set_state(other, CLUNK_OPENING);
        unlock_board();
        load_wanted(other);
        lock_board();
    }
    FormList forms = {0};
    add_fallbacks(&forms, record);
    unlock_board();
    for (size_t i = 0; i < forms.count; i++)
        clunk_load_fallback(record->entry->clunk_module, forms.items[i]);
    free(forms.items);
}

// Releases the lock for a while if the caller has to do the work.
static void begin_opening(Record *record)
{
    CLUNK_ASSERT(record->state == CLUNK_BUILT || record->state == CLUNK_READY);
    set_state(record, CLUNK_OPENING);
    if (clunk_opener_start(open_module, record))
        return;
    unlock_board();
    clunk_use_opencl(open_module, record);
    lock_board();
}

static bool find_room(ClunkBuildRequest *request)
{
    bool has_cache = clunk_kernel_cache() && clunk_cache_is_writable(clunk_kernel_cache());
    if (!has_cache && !(is_worth_a_builder() && clunk_make_temporary_cache()))
        return false;
    snprintf(request->cache, sizeof request->cache, "%s", clunk_kernel_cache());
    request->is_temporary = clunk_kernel_cache_is_temporary();
    return true;
}

// A thread's routine, which takes the lock.
static void *launch_builder(void *argument)
{
    Record *record = argument;
    FormList forms = {0};
    lock_board();
    add_form(&forms, record->wanted);
    for (const Record *other = board->latest; other; other = other->earlier)
        if (are_siblings(other, record))
            add_form(&forms, clunk_entry_form(other->entry));
    add_fallbacks(&forms, record);
    unlock_board();

    // The opener may be giving the module its state, which the builder has no use for.
    ClunkBuildRequest request = {.ledger = record->ledger,
                                 .workers = clunk_module_workers(record->entry->clunk_module),
                                 .program = getpid(),
                                 .delay_ms = board->delay_ms,
                                 .form_count = forms.count};
    memcpy(&request.module, record->entry->clunk_module, offsetof(ClunkModule, clunk_state));
    ClunkDetachment result = CLUNK_DETACHED_FAILED;
    if (forms.count > 0 && find_room(&request))
        result = clunk_launch_builder(&request, forms.items, board->environment,
                                      &record->is_handed_over);
    if (result == CLUNK_DETACHED_FAILED && request.is_temporary)
        clunk_remove_temporary_cache(request.cache);
    free(forms.items);
    record->is_handed_over = true;

    lock_board();
    record->is_launching = false;
    if (result == CLUNK_DETACHED_LOCKED_OUT)
        record->has_had_builder = false;
    else if (result == CLUNK_DETACHED_FAILED && record->state == CLUNK_BUILDING)
        set_state(record, CLUNK_NO_DEVICE);
    unlock_board();
    return NULL;
}

// If a builder has stored the form and it is missing all the same, another would do no better.
static void begin_building(Record *record)
{
    pthread_t thread;
    if (record->has_had_builder || record->is_launching) {
        set_state(record, record->has_had_builder ? CLUNK_NO_DEVICE : CLUNK_BUILDING);
        return;
    }
    clunk_note_lasting_threads(); // It may wait for a builder that waits for the program.
    record->is_handed_over = false;
    record->has_had_builder = record->is_launching =
        clunk_start_thread(&thread, launch_builder, record);
    if (record->is_launching)
        pthread_detach(thread);
    else
        record->is_handed_over = true;
    record->next_look_ms = clunk_now_ms() + LOOK_EVERY_MS;
    set_state(record, record->is_launching ? CLUNK_BUILDING : CLUNK_NO_DEVICE);
}

// A builder gives its verdict before it lets go of the lock, so they are read in the other order.
static void look_at_builder(Record *record)
{
    record->next_look_ms = clunk_now_ms() + LOOK_EVERY_MS;
    if (!clunk_kernel_cache())
        return;
    ClunkCacheLock lock = clunk_ledger_lock(&record->ledger, record->wanted);
    bool is_at_work = record->is_launching || clunk_cache_is_locked(&lock);
    ClunkReadiness state = consult_ledger(record);
    if (state == CLUNK_NOT_BUILT && clunk_ledger_lacks_device(&record->ledger))
        board->lacks_device = true;
    if (state != CLUNK_NOT_BUILT)
        set_state(record, state);
    else if (board->lacks_device || (!is_at_work && record->has_had_builder))
        set_state(record, CLUNK_NO_DEVICE);
    else if (!is_at_work)
        begin_building(record);
}

// A program that ends at once would take the thread with it before there is a builder.
__attribute__((destructor)) static void finish_launching(void)
{
    int waited_ms = 0;
    for (const Record *record = board->latest; record; record = record->earlier)
        while (!record->is_handed_over && waited_ms++ < MAX_EXIT_WAIT_MS)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static bool is_due_for_look(const Record *record)
{
    return record->state == CLUNK_BUILDING && clunk_now_ms() >= record->next_look_ms;
}

ClunkReadiness clunk_readiness(const ClunkEntry *entry)
{
    if (clunk_opener_is_closed())
        return CLUNK_NO_DEVICE;
    Record *record = find_record(entry);
    if (!record || is_due_for_look(record)) {
        Caller caller = enter();
        record = record_of(entry);
        if (record && is_due_for_look(record))
            look_at_builder(record);
        leave(caller);
    }
    return record ? record->state : CLUNK_NO_DEVICE;
}

bool clunk_is_known_to_lack_device(const ClunkEntry *entry)
{
    const Record *record = find_record(entry);
    return record && record->state == CLUNK_NO_DEVICE;
}

static void take_step(const ClunkEntry *entry, ClunkReadiness from, void (*step)(Record *))
{
    if (clunk_readiness(entry) != from)
        return;
    Caller caller = enter();
    Record *record = find_record(entry);
    if (record->state == from)
        step(record);
    leave(caller);
}

void clunk_start_building(const ClunkEntry *entry, double delay_ms)
{
    board->delay_ms = delay_ms;
    take_step(entry, CLUNK_NOT_BUILT, begin_building);
}

void clunk_start_opening(const ClunkEntry *entry)
{
    take_step(entry, CLUNK_BUILT, begin_opening);
}

void clunk_await_opening(const ClunkEntry *entry, double most_ms)
{
    if (clunk_readiness(entry) != CLUNK_OPENING || !(most_ms > 0))
        return;
    Caller caller = enter();
    board->is_awaited = true;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    long nanoseconds =
        end.tv_nsec + (long)(1e6 * (most_ms < MAX_AWAIT_MS ? most_ms : MAX_AWAIT_MS));
    end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    const Record *record = find_record(entry);
    while (record->state == CLUNK_OPENING &&
           pthread_cond_clockwait(&board->changed, &board->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    leave(caller);
}

ClunkDeviceCosts clunk_device_costs(void)
{
    return board->has_costs ? board->costs : (ClunkDeviceCosts){0};
}

void clunk_request_form(const ClunkEntry *entry, ClunkForm form)
{
    if (clunk_readiness(entry) != CLUNK_READY) {
        clunk_start_building(entry, 0);
        clunk_start_opening(entry);
        return;
    }
    Caller caller = enter();
    Record *record = find_record(entry);
    if (record->state == CLUNK_READY) {
        record->wanted = form;
        record->has_had_builder = false;
        begin_opening(record);
    }
    leave(caller);
}
