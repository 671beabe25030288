// A job's size is unknown until it has run, and a job on the device does not tell what the host
// would have taken. So an entry's next job is taken to be like its last, and the harm of being
// wrong is bounded by credit: parallel work on the host earns a share of its time, and jobs on the
// device that may not have paid spend theirs. Without credit, jobs start on the host again.
#include "policy/policy.h"

#include "device/device.h"
#include "jobs/hold.h"
#include "jobs/readiness.h"
#include "os/threads.h"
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

// Guards the rest of these, and the dossiers' times.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// The host's time in parallel jobs so far, which says when to open the device.
static double parallel_ms;

static struct {
    double left_ms;
    double recent_gain_ms; // Of the device over the host. A job counts half as much as the next.
    unsigned losses;       // Large jobs in a row after which that was negative.
} credit;

// A hold may spread one transfer over many jobs, but nobody knows over how many. So its jobs are
// sent once they have forgone the transfer's time, or a multiple if the last such stay did not pay.
static struct {
    double forgone_ms; // What the hold's jobs would have gained, had their data been on the device.
    double transfer_ms; // Of the job that was considered last, which may be the one that stays.
    double balance_ms;  // What the last stay has gained, less its transfer.
    double caution;     // The multiple.
} stay = {.caution = 1};

// As the runtime's work, so that a signal handler cannot jump away with the lock.
static void acquire(void)
{
    clunk_enter_runtime();
    pthread_mutex_lock(&lock);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
    clunk_leave_runtime();
}

static double larger(double first, double second)
{
    return first > second ? first : second;
}

bool clunk_may_choose(const ClunkDossier *dossier)
{
    const ClunkSettings *settings = clunk_settings();
    return dossier && dossier->entry->clunk_traits & CLUNK_POLLS &&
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
    return dossier->entry->clunk_run_on_host ? RAMP_UP_MS : CLUNK_LEAST_JOB_MS;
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
    if (credit.left_ms <= 0)
        return false;
    // However small, since the host would have to fetch the data and send it again.
    if (clunk_has_residents())
        return dossier->was_large || expected_gain_ms(dossier) + stay.transfer_ms > 0;
    if (clunk_readiness(dossier->entry) != CLUNK_READY ||
        !(dossier->was_large || expected_gain_ms(dossier) > 0))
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
    acquire();
    bool is_expected = expects_gain(dossier, job);
    release();
    return is_expected;
}

bool clunk_note_progress(ClunkDossier *dossier, double spent_ms, double left_ms)
{
    if (dossier->is_unsuited)
        return false;
    if (!dossier->is_ready) {
        acquire();
        bool is_due = parallel_ms + spent_ms > OPEN_AFTER_MS ||
                      (left_ms > OPEN_BEFORE_MS && spent_ms > OPEN_BEFORE_MS / 100);
        release();
        if (is_due)
            clunk_request_form(dossier->entry, clunk_entry_form(dossier->entry));
    }
    return dossier->is_ready = clunk_readiness(dossier->entry) == CLUNK_READY;
}

double clunk_break_even_ms(ClunkDossier *dossier, const ClunkJob *job, bool is_whole)
{
    acquire();
    measure_transfer(dossier, job);
    double cost_ms =
        dossier->transfer_ms + larger(least_device_ms(dossier), is_whole ? dossier->device_ms : 0);
    stay.transfer_ms = dossier->transfer_ms;
    release();
    return 2 * cost_ms;
}

bool clunk_is_restart_cheap(double spent_ms)
{
    ClunkError ignored;
    const ClunkDevice *device = clunk_device_open(&ignored);
    return !device || !device->is_cpu || spent_ms < MAX_REPEATED_MS * device->compute_units;
}

// A job like the last that the host ran bears out what was presumed of those in between.
static void earn_credit(const ClunkDossier *dossier, double spent_ms, double work_ms)
{
    bool is_alike = 2 * work_ms > dossier->host_ms;
    double proven_ms = larger(spent_ms, work_ms) + (is_alike ? dossier->presumed_ms : 0);
    credit.left_ms = larger(credit.left_ms, 0) + CREDIT_SHARE * proven_ms;
}

void clunk_note_host_job(ClunkDossier *dossier, bool is_parallel, double spent_ms, double work_ms)
{
    if (!is_parallel && !dossier->is_promising)
        return;
    acquire();
    if (is_parallel) {
        earn_credit(dossier, spent_ms, work_ms);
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
    release();
    if (is_parallel)
        clunk_note_progress(dossier, 0, 0);
}

bool clunk_was_large(double total_ms, double running_ms)
{
    return running_ms > RAMP_UP_MS && 8 * running_ms > total_ms;
}

// A large job costs what it lost against the host. A small one may have been next to nothing there,
// so it costs all its overhead.
static void spend_credit(const ClunkDossier *dossier, double total_ms, double gain_ms)
{
    double useful_ms = larger(dossier->device_ms - least_device_ms(dossier), 0);
    credit.left_ms -= dossier->was_large ? larger(-gain_ms, 0) : total_ms - useful_ms;
}

// One job may be slow for the driver's sake, or be the price of keeping data there for others. A
// run of them forfeits the credit.
static void count_losses(ClunkDossier *dossier, double gain_ms)
{
    credit.recent_gain_ms = credit.recent_gain_ms / 2 + gain_ms;
    credit.losses = dossier->was_large && credit.recent_gain_ms < 0 ? credit.losses + 1 : 0;
    if (credit.losses < MAX_LOSSES)
        return;
    credit.left_ms = credit.recent_gain_ms = credit.losses = 0;
    dossier->setbacks += dossier->setbacks < MAX_SETBACKS;
}

void clunk_note_device_job(ClunkDossier *dossier, double total_ms, double running_ms)
{
    acquire();
    dossier->device_ms = running_ms;
    dossier->was_large = clunk_was_large(total_ms, running_ms);
    dossier->presumed_ms += dossier->host_ms;
    dossier->is_promising = dossier->is_ready = true;
    double gain_ms = dossier->host_ms - running_ms;
    stay.balance_ms += gain_ms;
    spend_credit(dossier, total_ms, gain_ms);
    count_losses(dossier, gain_ms);
    release();
}

void clunk_note_moved_job(ClunkDossier *dossier)
{
    acquire();
    dossier->was_large = true;
    release();
}
