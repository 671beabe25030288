// A job that fails half way spoils the image, which by then may hold the only copy of what earlier
// jobs wrote. So those are kept in a journal. Apart from the exchanged bytes, which the journal has
// too, the host's memory is as it was before the first of them, and running them again restores the
// image.
#include "jobs/journal.h"

#include "jobs/device_context.h"
#include "jobs/roots.h"
#include "os/process/outsiders.h"
#include "residency/resident.h"
#include "support/array.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_JOURNAL_BYTES = 64 << 20 };
// A loop that keeps meeting new objects would drag all the old ones along. After so many
// extensions of one image, the next jobs that need more start afresh.
enum { MAX_EXTENSIONS = 16, FRESH_STARTS = 256 };

typedef struct ClunkJournalRecord {
    ClunkExchange *exchange;     // As it was before the job.
    ClunkJob job;                // Has no entries if there is only an exchange.
    const ClunkKernels *kernels; // Others might round floats otherwise.
} Record;

bool clunk_journal_exists(const ClunkJournal *journal)
{
    return journal->image != NULL;
}

bool clunk_journal_needs_write_back(const ClunkJournal *journal, ClunkRange range)
{
    return journal->image && clunk_resident_needs_write_back(journal->image, range);
}

static void clear_journal(ClunkJournal *journal)
{
    for (size_t i = 0; i < journal->records.count; i++) {
        free(journal->records.items[i].exchange);
        free((void *)journal->records.items[i].job.entries);
    }
    journal->records.count = journal->bytes = 0;
}

// `attempt` may be NULL. Call it while the snapshot has the exchanged bytes as they were sent.
static bool add_record(ClunkJournal *journal, const ClunkAttempt *attempt)
{
    const ClunkJob *job = attempt ? attempt->job : NULL;
    size_t size = 0, entry_bytes = job ? job->entry_count * sizeof(const ClunkEntry *) : 0;
    Record record = {
        .exchange = clunk_resident_save(journal->image, !job || !journal->records.count, &size)};
    void *entries = job ? malloc(entry_bytes) : NULL;
    if (!record.exchange || (job && !entries) || !CLUNK_MAKE_ROOM(&journal->records)) {
        free(record.exchange);
        free(entries);
        return false;
    }
    if (job) {
        record.kernels = attempt->run.kernels;
        record.job = *job;
        record.job.entries =
            (const ClunkEntry *const *)memcpy(entries, (const void *)job->entries, entry_bytes);
        record.job.costs = NULL;
        record.job.deadline_ms = 0;
    }
    journal->records.items[journal->records.count++] = record;
    journal->bytes += size + entry_bytes + sizeof record;
    return true;
}

static bool download(ClunkJournal *journal, ClunkError *error)
{
    ClunkRegionSet writes = journal->writes;
    journal->writes = 0;
    clear_journal(journal);
    return !writes || clunk_image_download_writes(journal->image, journal->device, journal->memory,
                                                  writes, error);
}

static void forget(ClunkJournal *journal)
{
    clear_journal(journal);
    clunk_image_destroy(journal->image);
    journal->image = NULL;
    journal->writes = 0;
    journal->extensions = 0;
    journal->memory->precious = 0;
}

bool clunk_journal_end(ClunkJournal *journal, ClunkError *error)
{
    if (!journal->image)
        return true;
    bool is_sound = download(journal, error);
    forget(journal);
    return is_sound;
}

// Its results have been delivered.
static bool run_again(ClunkDeviceContext *context, const Record *record, bool is_checked,
                      ClunkError *error)
{
    const ClunkJournal *journal = &context->journal;
    if (!clunk_resident_restore(journal->image, record->exchange, journal->device, journal->memory,
                                error))
        return false;
    if (!record->job.entries)
        return true;
    ClunkAttempt attempt = clunk_new_attempt(context, &record->job, error);
    clunk_use_kernels(&attempt.run, record->kernels);
    attempt.image = journal->image;
    attempt.run.must_finish = true;
    attempt.may_write_anywhere = true;
    return (!is_checked || clunk_attempt_become_checked(&attempt)) &&
           clunk_attempt_prepare(&attempt) && clunk_attempt_launch(&attempt) &&
           (!attempt.run.status.stop || clunk_fail(error, "one of them stopped when run again"));
}

static bool run_all_again(ClunkDeviceContext *context, bool is_checked, ClunkError *error)
{
    ClunkJournal *journal = &context->journal;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < journal->records.count; i++)
        is_sound = run_again(context, &journal->records.items[i], is_checked, error);
    return is_sound;
}

// In an image that has been extended since, a pointer may have another region nearest to it.
static bool restore_image(ClunkDeviceContext *context, ClunkError *error)
{
    ClunkJournal *journal = &context->journal;
    if (!clunk_image_upload(journal->image, journal->device, journal->memory, error))
        return false;
    if (!add_record(journal, NULL))
        return clunk_fail(error, "out of memory");
    return run_all_again(context, false, error) ||
           (journal->extensions > 0 &&
            clunk_image_upload(journal->image, journal->device, journal->memory, error) &&
            run_all_again(context, true, error));
}

static ClunkJournalOutcome give_up(ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    bool is_spoilt = attempt->run.has_launched && journal->records.count > 0;
    if ((!is_spoilt || restore_image(attempt->context, attempt->error)) &&
        clunk_journal_end(journal, attempt->error))
        return CLUNK_JOURNAL_ENDED;
    forget(journal);
    clunk_fail(attempt->error, "the results of earlier jobs are lost on the device: %s",
               attempt->error->message);
    return CLUNK_JOURNAL_LOST;
}

// Large objects go from the old buffer to a new one without crossing the bus.
static bool move_image(ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    ClunkBuffer *memory = journal->memory, earlier = *memory;
    if (!clunk_resident_send(journal->image, journal->device, memory, attempt->error) ||
        (journal->records.count > 0 && !add_record(journal, NULL)))
        return false;
    *memory = (ClunkBuffer){0};
    bool has_moved = clunk_attempt_lay_out(attempt) &&
                     clunk_resident_move(attempt->image, journal->device, memory, journal->image,
                                         &earlier, attempt->error) &&
                     clunk_resident_adopt(attempt->image);
    clunk_buffer_release(has_moved ? &earlier : memory);
    if (!has_moved)
        *memory = earlier;
    return has_moved;
}

static bool upload_image(ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    journal->memory->precious = 0;
    return clunk_attempt_lay_out(attempt) &&
           clunk_image_upload(attempt->image, journal->device, journal->memory, attempt->error) &&
           clunk_resident_adopt(attempt->image);
}

// Unless the image can move, it has been downloaded.
static bool extend_image(ClunkAttempt *attempt, bool can_move)
{
    ClunkJournal *journal = &attempt->context->journal;
    if (journal->extensions++ == MAX_EXTENSIONS)
        journal->fresh_starts = FRESH_STARTS;
    if (journal->fresh_starts > 0) {
        journal->fresh_starts--;
        return false;
    }
    if (!(attempt->image = clunk_resident_extend(journal->image, attempt->job->stack_floor)))
        return false;
    bool is_extended = can_move ? move_image(attempt) : upload_image(attempt);
    if (is_extended)
        journal->writes =
            clunk_layout_translate(clunk_image_layout(journal->image), journal->writes,
                                   clunk_image_layout(attempt->image));
    clunk_image_destroy(is_extended ? journal->image : attempt->image);
    if (is_extended) {
        journal->image = attempt->image;
        journal->memory->precious = clunk_image_layout(journal->image)->end;
    }
    return is_extended;
}

static bool refresh_image(ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    attempt->image = journal->image;
    return clunk_attempt_prepare(attempt) &&
           clunk_resident_send(journal->image, journal->device, journal->memory, attempt->error);
}

ClunkJournalOutcome clunk_journal_run(ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    CLUNK_ASSERT(clunk_has_job_lock(attempt->context) && journal->image);
    clunk_resident_reopen(journal->image, attempt->job->stack_floor);
    clunk_job_add_roots(attempt->job, journal->image);
    bool suffices = clunk_resident_suffices(journal->image, attempt->needs & CLUNK_LOADS_POINTERS);
    bool can_move = !suffices && clunk_resident_can_move(journal->image);
    if (!suffices && !can_move && !download(journal, attempt->error)) {
        forget(journal);
        return CLUNK_JOURNAL_LOST;
    }
    ClunkAttempt unused = *attempt;
    if ((suffices ? refresh_image(attempt) : extend_image(attempt, can_move)) &&
        clunk_attempt_launch(attempt) && clunk_attempt_has_finished(attempt))
        return CLUNK_JOURNAL_RAN;
    ClunkJournalOutcome outcome = give_up(attempt);
    // A job that does not fit beside the earlier ones' data may do so alone.
    if (attempt->run.interruption != CLUNK_NO_ROOM)
        unused.run.interruption = attempt->run.interruption;
    unused.run.missing_form = attempt->run.missing_form;
    *attempt = unused;
    return outcome;
}

// Blocks that tasks allocate or free change what the image should have. Printing for them changes
// streams that may be in it.
static bool may_be_resident(const ClunkAttempt *attempt)
{
    return attempt->job->allows_residents && !attempt->context->device->shares_memory &&
           !attempt->run.status.stop && !attempt->run.status.last_request &&
           !(attempt->run.module->clunk_needs & CLUNK_RUNS_BY_LEVELS) &&
           !(attempt->needs & CLUNK_ALLOCATES) &&
           !clunk_attempt_has_region(attempt, clunk_outsiders_may_read);
}

// Tasks that synchronise, or can tell the schedule, may do otherwise when they are run again.
static bool put_in_journal(const ClunkAttempt *attempt)
{
    ClunkJournal *journal = &attempt->context->journal;
    return !(attempt->needs & (CLUNK_TAKES_LOCKS | CLUNK_SYNCHRONIZES | CLUNK_NEEDS_WORKER_NUMBERS |
                               CLUNK_MAY_VARY)) &&
           journal->bytes < MAX_JOURNAL_BYTES && add_record(journal, attempt);
}

bool clunk_journal_conclude(ClunkAttempt *attempt)
{
    CLUNK_ASSERT(clunk_has_job_lock(attempt->context) && clunk_attempt_has_finished(attempt));
    ClunkJournal *journal = &attempt->context->journal;
    const ClunkJob *job = attempt->job;
    ClunkError *error = attempt->error;
    CLUNK_ASSERT(!journal->image || journal->image == attempt->image);
    bool is_resident =
        may_be_resident(attempt) && (journal->image || clunk_resident_adopt(attempt->image));
    journal->device = attempt->run.device;
    journal->memory = &attempt->run.buffers->memory;
    journal->image = attempt->image;
    attempt->image = NULL;
    journal->memory->precious = clunk_image_layout(journal->image)->end;

    ClunkRegionSet writes = attempt->writes;
    ClunkRange results = clunk_job_results(job);
    journal->writes |= writes ? attempt->run.launch.writable : 0;
    bool is_sound = true;
    if (!writes)
        is_sound = clunk_image_download(journal->image, journal->device, journal->memory,
                                        results.start, clunk_range_size(results), error);
    else if (!is_resident || !put_in_journal(attempt))
        is_sound = download(journal, error);
    else if (clunk_resident_exchanges(journal->image, attempt->run.launch.writable))
        is_sound = clunk_resident_fetch(journal->image, journal->device, journal->memory, error);
    if (is_resident && is_sound)
        return true;
    return clunk_journal_end(journal, error) && is_sound;
}
