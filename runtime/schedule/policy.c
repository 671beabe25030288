// A job's size is unknown until it has run, and a job on the device does not tell what the host
// would have taken. So an entry's next job is taken to be like its last, and the harm of being
// wrong is bounded by credit: parallel work on the host earns a share of its time, and jobs on the
// device that may not have paid spend theirs. Without credit, jobs start on the host again.
#include "schedule/policy.h"

#include "device/device.h"
#include "schedule/hold.h"
#include "schedule/opener.h"
#include "support/profile.h"
#include "support/settings.h"

#include <pthread.h>

// Of a recent GPU. A CPU is judged alike, since its gain is modest.
#define BYTES_PER_MS 30e6
#define STRAND_SLOWDOWN 11
// Handing over a level of a recursion, against the size of its frame on the host.
#define MS_PER_STACK_BYTE 2e-5
// Spreading a recursion over the workers.
#define RAMP_UP_MS 0.3

// Of each of its cores, what a CPU may spend on work that the host has already done.
#define MAX_REPEATED_MS 50.0

// Opening takes a third of a second or more, and closing a tenth, which a program that ends
// meanwhile has simply lost.
#define OPEN_AFTER_MS 200.0
#define OPEN_BEFORE_MS 600.0

#define CREDIT_SHARE 0.25
enum { MAX_LOSSES = 2, MAX_SETBACKS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double credit_ms, parallel_ms, recent_gain_ms;
static unsigned losses; // Large jobs in a row after which the device was behind the host.

// A hold may spread one transfer over many jobs, but nobody knows over how many. So its jobs are
// sent once they have forgone the transfer's time, or a multiple if the last such stay did not pay.
static struct {
    double forgone_ms, balance_ms, transfer_ms;
    double caution;
} stay = {.caution = 1};

static double larger(double first, double second)
{
    return first > second ? first : second;
}

bool clunk_may_choose(const ClunkDossier *dossier)
{
    const ClunkSettings *settings = clunk_settings();
    return dossier && dossier->summary.clunk_traits & CLUNK_POLLS &&
           (settings->move_after || !(settings->device || settings->moves_at_once));
}

// The path through a recursion has several strands like the longest, as in a quicksort.
bool clunk_is_parallel(double work_ms, double longest_strand_ms, size_t stack_bytes)
{
    double span_ms =
        3 * STRAND_SLOWDOWN * longest_strand_ms + MS_PER_STACK_BYTE * (double)stack_bytes;
    return work_ms >= CLUNK_LEAST_JOB_MS && 2 * span_ms < work_ms;
}

static double least_device_ms(const ClunkDossier *dossier)
{
    return dossier->summary.clunk_entry->clunk_run_on_host ? RAMP_UP_MS : CLUNK_LEAST_JOB_MS;
}

static double expected_gain_ms(const ClunkDossier *dossier)
{
    return dossier->host_ms -
           (dossier->device_ms > 0 ? dossier->device_ms : least_device_ms(dossier));
}

// Finding a job's data may mean reading all of it, so that gets a small share of the time.
static void measure_transfer(ClunkDossier *dossier, const ClunkJob *job)
{
    double start_ms = clunk_profile_now();
    if (!job || start_ms < dossier->next_measure_ms)
        return;
    dossier->transfer_ms = 2 * (double)clunk_measure_job(job) / BYTES_PER_MS;
    dossier->next_measure_ms = start_ms + 32 * (clunk_profile_now() - start_ms);
}

static bool is_transfer_due(const ClunkDossier *dossier, bool is_held)
{
    double gain_ms = expected_gain_ms(dossier);
    stay.forgone_ms = is_held ? stay.forgone_ms + gain_ms : 0;
    if (gain_ms < dossier->transfer_ms && stay.forgone_ms < stay.caution * dossier->transfer_ms)
        return false;
    stay.caution = stay.balance_ms < 0 ? 4 * stay.caution : 1;
    stay.forgone_ms = 0;
    stay.balance_ms = -dossier->transfer_ms;
    return true;
}

static bool expects_gain(ClunkDossier *dossier, const ClunkJob *job)
{
    if (credit_ms <= 0)
        return false;
    // However small, since the host would have to fetch the data and send it again.
    if (clunk_has_residents())
        return dossier->was_large || expected_gain_ms(dossier) + stay.transfer_ms > 0;
    if (!clunk_is_open_for(dossier) || !(dossier->was_large || expected_gain_ms(dossier) > 0))
        return false;
    if (!dossier->was_large)
        measure_transfer(dossier, job);
    stay.transfer_ms = dossier->transfer_ms;
    return dossier->was_large || is_transfer_due(dossier, job->is_held);
}

bool clunk_expects_gain(ClunkDossier *dossier, const ClunkJob *job)
{
    if (dossier->is_unsuited || clunk_settings()->move_after)
        return false;
    pthread_mutex_lock(&lock);
    bool is_expected = expects_gain(dossier, job);
    pthread_mutex_unlock(&lock);
    return is_expected;
}

bool clunk_note_progress(ClunkDossier *dossier, double spent_ms, double left_ms)
{
    if (dossier->is_unsuited)
        return false;
    if (!dossier->is_ready) {
        pthread_mutex_lock(&lock);
        bool is_due = parallel_ms + spent_ms > OPEN_AFTER_MS ||
                      (left_ms > OPEN_BEFORE_MS && spent_ms > OPEN_BEFORE_MS / 100);
        pthread_mutex_unlock(&lock);
        if (is_due)
            clunk_start_opening(dossier);
    }
    return clunk_is_open_for(dossier);
}

double clunk_break_even_ms(ClunkDossier *dossier, const ClunkJob *job, bool is_whole)
{
    pthread_mutex_lock(&lock);
    measure_transfer(dossier, job);
    double cost_ms =
        dossier->transfer_ms + larger(least_device_ms(dossier), is_whole ? dossier->device_ms : 0);
    stay.transfer_ms = dossier->transfer_ms;
    pthread_mutex_unlock(&lock);
    return 2 * cost_ms;
}

bool clunk_is_restart_cheap(double spent_ms)
{
    ClunkError ignored;
    const ClunkDevice *device = clunk_device_open(&ignored);
    return !device || !device->is_cpu || spent_ms < MAX_REPEATED_MS * device->compute_units;
}

void clunk_note_host_job(ClunkDossier *dossier, bool is_parallel, double spent_ms, double work_ms)
{
    if (!is_parallel && !dossier->is_promising)
        return;
    pthread_mutex_lock(&lock);
    if (is_parallel) {
        // A job like the last that the host ran bears out what was presumed of those in between.
        bool is_alike = 2 * work_ms > dossier->host_ms;
        credit_ms = larger(credit_ms, 0) + CREDIT_SHARE * (larger(spent_ms, work_ms) +
                                                           (is_alike ? dossier->presumed_ms : 0));
        parallel_ms += spent_ms;
    }
    dossier->host_ms = !is_parallel  ? 0
                       : work_ms > 0 ? work_ms
                                     : larger(dossier->host_ms, spent_ms);
    // The device gets another chance in time, since its last job may simply have been larger.
    dossier->device_ms = larger(dossier->device_ms - spent_ms / (16 << 2 * dossier->setbacks), 0);
    dossier->presumed_ms = 0;
    dossier->was_large = false;
    dossier->is_promising = is_parallel;
    pthread_mutex_unlock(&lock);
    if (is_parallel)
        clunk_note_progress(dossier, 0, 0);
}

bool clunk_was_large(double total_ms, double running_ms)
{
    return running_ms > RAMP_UP_MS && 8 * running_ms > total_ms;
}

void clunk_note_device_job(ClunkDossier *dossier, double total_ms, double running_ms)
{
    pthread_mutex_lock(&lock);
    dossier->device_ms = running_ms;
    dossier->was_large = clunk_was_large(total_ms, running_ms);
    dossier->presumed_ms += dossier->host_ms;
    dossier->is_promising = dossier->is_ready = true;
    double gain_ms = dossier->host_ms - running_ms;
    stay.balance_ms += gain_ms;
    credit_ms -= dossier->was_large ? larger(-gain_ms, 0)
                                    : total_ms - larger(running_ms - least_device_ms(dossier), 0);
    // One job may be slow for the driver's sake, or be the price of keeping data there for others.
    recent_gain_ms = recent_gain_ms / 2 + gain_ms;
    losses = dossier->was_large && recent_gain_ms < 0 ? losses + 1 : 0;
    if (losses == MAX_LOSSES) {
        credit_ms = recent_gain_ms = losses = 0;
        dossier->setbacks += dossier->setbacks < MAX_SETBACKS;
    }
    pthread_mutex_unlock(&lock);
}

void clunk_note_moved_job(ClunkDossier *dossier)
{
    pthread_mutex_lock(&lock);
    dossier->was_large = true;
    pthread_mutex_unlock(&lock);
}
