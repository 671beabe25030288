// A job that fails half way spoils the image, which by then may hold the only copy of what earlier
// jobs wrote. So those are kept in a journal. Apart from the exchanged bytes, which the journal has
// too, the host's memory is as it was before the first of them, and running them again restores the
// image.
#include "schedule/stay.h"

#include "memory/resident.h"
#include "memory/threads.h"
#include "support/array.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_JOURNAL_BYTES = 64 << 20 };
// A loop that keeps meeting new objects would drag all the old ones along. After so many
// extensions of one image, the next jobs that need more start afresh.
enum { MAX_EXTENSIONS = 16, FRESH_STARTS = 256 };

typedef struct {
    ClunkExchange *exchange;     // As it was before the job.
    ClunkJob job;                // Has no entries if there is only an exchange.
    const ClunkKernels *kernels; // Others might round floats otherwise.
} Record;

static struct {
    ClunkDevice *device;
    ClunkImage *image;
    unsigned extensions, fresh_starts;
    ClunkWrites writes; // Since the last download.
    struct {
        Record *items;
        size_t count, capacity;
    } journal;
    size_t journal_bytes;
} stay;

bool clunk_stay_exists(void)
{
    return stay.image != NULL;
}

bool clunk_stay_withholds(uintptr_t address)
{
    return stay.image && clunk_resident_withholds(stay.image, address);
}

static void clear_journal(void)
{
    for (size_t i = 0; i < stay.journal.count; i++) {
        free(stay.journal.items[i].exchange);
        free((void *)stay.journal.items[i].job.entries);
    }
    stay.journal.count = stay.journal_bytes = 0;
}

// `attempt` may be NULL. Call it while the snapshot has the exchanged bytes as they were sent.
static bool add_record(const ClunkAttempt *attempt)
{
    const ClunkJob *job = attempt ? attempt->job : NULL;
    size_t size = 0, entry_bytes = job ? job->entry_count * sizeof(const ClunkEntry *) : 0;
    Record record = {.exchange =
                         clunk_resident_save(stay.image, !job || !stay.journal.count, &size)};
    void *entries = job ? malloc(entry_bytes) : NULL;
    if (!record.exchange || (job && !entries) || !CLUNK_MAKE_ROOM(&stay.journal)) {
        free(record.exchange);
        free(entries);
        return false;
    }
    if (job) {
        record.kernels = attempt->run.kernels;
        record.job = *job;
        record.job.entries =
            (const ClunkEntry *const *)memcpy(entries, (const void *)job->entries, entry_bytes);
        record.job.running_ms = NULL;
    }
    stay.journal.items[stay.journal.count++] = record;
    stay.journal_bytes += size + entry_bytes + sizeof record;
    return true;
}

static bool download(ClunkError *error)
{
    ClunkWrites writes = stay.writes;
    stay.writes = (ClunkWrites){0};
    clear_journal();
    return clunk_writes_are_empty(&writes) ||
           clunk_image_download_writes(stay.image, stay.device, &clunk_buffers.memory, &writes,
                                       error);
}

static void forget(void)
{
    clear_journal();
    clunk_image_destroy(stay.image);
    stay.image = NULL;
    stay.writes = (ClunkWrites){0};
    stay.extensions = 0;
    clunk_buffers.memory.precious = 0;
}

bool clunk_stay_end(ClunkError *error)
{
    bool is_sound = !stay.image || download(error);
    forget();
    return is_sound;
}

// Its results have been delivered.
static bool run_again(const Record *record, ClunkError *error)
{
    if (!clunk_resident_restore(stay.image, record->exchange, stay.device, &clunk_buffers.memory,
                                error))
        return false;
    if (!record->job.entries)
        return true;
    ClunkAttempt attempt = clunk_new_attempt(&record->job, stay.device, record->kernels, error);
    attempt.image = stay.image;
    attempt.run.must_finish = true;
    return clunk_attempt_prepare(&attempt, clunk_image_layout(stay.image)) &&
           clunk_attempt_launch(&attempt) &&
           (!attempt.run.status.stop || clunk_fail(error, "one of them stopped when run again"));
}

static bool restore_image(ClunkError *error)
{
    if (!clunk_image_upload(stay.image, stay.device, &clunk_buffers.memory, error))
        return false;
    if (!add_record(NULL))
        return clunk_fail(error, "out of memory");
    for (size_t i = 0; i < stay.journal.count; i++)
        if (!run_again(&stay.journal.items[i], error))
            return false;
    return true;
}

static ClunkStayOutcome give_up(ClunkAttempt *attempt)
{
    bool is_spoilt = attempt->has_started && stay.journal.count > 0;
    if ((!is_spoilt || restore_image(attempt->error)) && clunk_stay_end(attempt->error))
        return CLUNK_STAY_ENDED;
    forget();
    clunk_fail(attempt->error, "the results of earlier jobs are lost on the device: %s",
               attempt->error->message);
    return CLUNK_STAY_LOST;
}

// Large objects go from the old buffer to a new one without crossing the bus.
static bool move_image(ClunkAttempt *attempt)
{
    ClunkBuffer *memory = &clunk_buffers.memory, earlier = *memory;
    if (!clunk_resident_send(stay.image, stay.device, memory, attempt->error) ||
        (stay.journal.count > 0 && !add_record(NULL)))
        return false;
    *memory = (ClunkBuffer){0};
    bool has_moved = clunk_attempt_lay_out(attempt) &&
                     clunk_resident_move(attempt->image, stay.device, memory, stay.image, &earlier,
                                         attempt->error) &&
                     clunk_resident_adopt(attempt->image);
    clunk_buffer_release(has_moved ? &earlier : memory);
    if (!has_moved)
        *memory = earlier;
    return has_moved;
}

static bool upload_image(ClunkAttempt *attempt)
{
    clunk_buffers.memory.precious = 0;
    return clunk_attempt_lay_out(attempt) &&
           clunk_image_upload(attempt->image, stay.device, &clunk_buffers.memory, attempt->error) &&
           clunk_resident_adopt(attempt->image);
}

// Unless the image can move, it has been downloaded.
static bool extend_image(ClunkAttempt *attempt, bool can_move)
{
    if (stay.extensions++ == MAX_EXTENSIONS)
        stay.fresh_starts = FRESH_STARTS;
    if (stay.fresh_starts > 0) {
        stay.fresh_starts--;
        return false;
    }
    if (!(attempt->image = clunk_resident_extend(stay.image, attempt->job->stack_floor)))
        return false;
    bool is_extended = can_move ? move_image(attempt) : upload_image(attempt);
    clunk_image_destroy(is_extended ? stay.image : attempt->image);
    if (is_extended) {
        stay.image = attempt->image;
        clunk_buffers.memory.precious = clunk_image_layout(stay.image)->end;
    }
    return is_extended;
}

static bool refresh_image(ClunkAttempt *attempt)
{
    attempt->image = stay.image;
    return clunk_attempt_prepare(attempt, clunk_image_layout(stay.image)) &&
           clunk_resident_send(stay.image, stay.device, &clunk_buffers.memory, attempt->error);
}

ClunkStayOutcome clunk_stay_run(ClunkAttempt *attempt)
{
    clunk_resident_reopen(stay.image, attempt->job->stack_floor);
    clunk_job_add_roots(attempt->job, stay.image);
    bool suffices = clunk_resident_suffices(stay.image, attempt->needs & CLUNK_LOADS_POINTERS);
    bool can_move = !suffices && clunk_resident_can_move(stay.image);
    if (!suffices && !can_move && !download(attempt->error)) {
        forget();
        return CLUNK_STAY_LOST;
    }
    ClunkAttempt unused = *attempt;
    if ((suffices ? refresh_image(attempt) : extend_image(attempt, can_move)) &&
        clunk_attempt_launch(attempt) && clunk_attempt_has_finished(attempt))
        return CLUNK_STAY_RAN;
    ClunkStayOutcome outcome = give_up(attempt);
    *attempt = unused;
    return outcome;
}

// Blocks that tasks allocate or free change what the image should have. Printing for them changes
// streams that may be in it.
static bool may_stay(const ClunkAttempt *attempt)
{
    return attempt->job->is_held && !attempt->run.status.stop &&
           !attempt->run.status.last_request && !attempt->run.kernels->levels &&
           !(attempt->needs & CLUNK_ALLOCATES) && !clunk_program_has_live_threads();
}

// Tasks that synchronise, or can tell the schedule, may do otherwise when they are run again.
static bool put_in_journal(const ClunkAttempt *attempt)
{
    return !(attempt->needs & (CLUNK_TAKES_LOCKS | CLUNK_SYNCHRONIZES | CLUNK_NEEDS_WORKER_NUMBERS |
                               CLUNK_MAY_VARY)) &&
           stay.journal_bytes < MAX_JOURNAL_BYTES && add_record(attempt);
}

static bool has_results(const ClunkJob *job)
{
    for (size_t i = 0; i < job->entry_count; i++)
        if (job->entries[i]->clunk_result_size)
            return true;
    return false;
}

bool clunk_stay_conclude(ClunkAttempt *attempt)
{
    const ClunkJob *job = attempt->job;
    ClunkError *error = attempt->error;
    bool stays = may_stay(attempt) && (stay.image || clunk_resident_adopt(attempt->image));
    stay.device = attempt->run.device;
    stay.image = attempt->image;
    attempt->image = NULL;
    clunk_buffers.memory.precious = clunk_image_layout(stay.image)->end;

    ClunkWrites writes = clunk_job_writes(job);
    ClunkRange results = clunk_range(job->tasks, has_results(job) ? job->task_room : 0);
    clunk_writes_merge(&stay.writes, &writes);
    bool is_sound = true;
    if (clunk_writes_are_empty(&writes))
        is_sound = clunk_image_download(stay.image, stay.device, &clunk_buffers.memory,
                                        results.start, clunk_range_size(results), error);
    else if (!stays || !put_in_journal(attempt))
        is_sound = download(error);
    else if (has_results(job) || clunk_resident_exchanges(stay.image, &writes))
        is_sound = clunk_resident_fetch(stay.image, stay.device, &clunk_buffers.memory, error);
    if (stays && is_sound)
        return true;
    return clunk_stay_end(error) && is_sound;
}
