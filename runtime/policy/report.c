#include "policy/report.h"

#include "jobs/context.h"
#include "support/recorder.h"
#include "support/settings.h"

#include <stdio.h>
#include <string.h>

static void count_traffic(ClunkLastCount *last, ClunkProfile *profile)
{
    ClunkTraffic traffic = clunk_thread_traffic();
    profile->bytes_to_device += traffic.bytes_to_device - last->traffic.bytes_to_device;
    profile->bytes_to_host += traffic.bytes_to_host - last->traffic.bytes_to_host;
    last->traffic = traffic;
}

// Needs the lock.
static void count_job(ClunkLastCount *last, ClunkProfile *profile, bool on_device, double ms)
{
    if (clunk_is_recording())
        clunk_record_job(profile->site, on_device, clunk_now_ms() - ms);
    if (!clunk_settings()->reports)
        return;
    ClunkTally *tally = on_device ? &profile->on_device : &profile->on_host;
    tally->jobs++;
    tally->ms += ms;
    tally->reason = profile->reason;
    last->profile = on_device ? profile : last->profile;
    count_traffic(last, last->profile ? last->profile : profile);
}

static bool counts_jobs(void)
{
    return clunk_is_recording() || clunk_settings()->reports;
}

void clunk_count_job(ClunkLastCount *last, ClunkProfile *profile, bool on_device, double ms)
{
    if (!counts_jobs())
        return;
    clunk_lock_history();
    count_job(last, profile, on_device, ms);
    clunk_unlock_history();
}

void clunk_count_host_job(ClunkLastCount *last, ClunkProfile *profile, uint64_t nanoseconds)
{
    if (!counts_jobs())
        return;
    clunk_lock_history();
    count_job(last, profile, false, 1e-6 * (double)nanoseconds);
    clunk_unlock_history();
}

void clunk_count_write_back(ClunkLastCount *last)
{
    if (!clunk_settings()->reports || !last->profile)
        return;
    clunk_lock_history();
    count_traffic(last, last->profile);
    clunk_unlock_history();
}

static int name_site(char *text, size_t size, const ClunkSite *site)
{
    return snprintf(text, size, "%s:%u %s", site->clunk_file, site->clunk_line, site->clunk_name);
}

static void print_row(const ClunkProfile *profile, bool on_device, int width)
{
    const ClunkTally *tally = on_device ? &profile->on_device : &profile->on_host;
    if (!tally->jobs)
        return;
    // Data may have been sent for a job that the threads then ran.
    bool has_bytes = on_device || !profile->on_device.jobs;
    char name[1024];
    name_site(name, sizeof name, profile->site);
    fprintf(stderr, "%-*s  %-7s %9zu %11.3f %13zu %13zu  %s\n", width, name,
            on_device ? "device" : "threads", tally->jobs, tally->ms,
            has_bytes ? profile->bytes_to_device : 0, has_bytes ? profile->bytes_to_host : 0,
            tally->reason ? tally->reason : "");
}

static void print_rows(const ClunkProfile *profile, int width)
{
    if (!profile)
        return;
    print_rows(profile->next, width);
    print_row(profile, false, width);
    print_row(profile, true, width);
}

// Another thread may be in a job as the program ends.
static void print_causes(ClunkDeviceContext *context, int width)
{
    if (pthread_mutex_trylock(&context->lock) != 0)
        return;
    const ClunkTransferCauses *causes = &context->causes;
    if (causes->count > 0)
        fprintf(stderr, "%-*s  %-7s %9s %11s %13s %13s\n", width, "host code", "needs", "times", "",
                "bytes in", "bytes out");
    for (size_t i = 0; i < causes->count; i++) {
        ClunkTransferCause cause = causes->items[i];
        fprintf(stderr, "%-*s  %-7s %9zu %11s %13zu %13zu\n", width, cause.line,
                cause.ends_residency ? "all" : "part", cause.times, "",
                cause.traffic.bytes_to_device, cause.traffic.bytes_to_host);
    }
    pthread_mutex_unlock(&context->lock);
}

void clunk_print_report(ClunkLastCount *last)
{
    if (!clunk_settings()->reports)
        return;
    const ClunkProfile *profiles = clunk_lock_history()->profiles;
    if (last->profile)
        count_traffic(last, last->profile);
    int width = (int)strlen("site");
    for (const ClunkProfile *profile = profiles; profile; profile = profile->next) {
        int length = name_site(NULL, 0, profile->site);
        width = length > width ? length : width;
    }
    fprintf(stderr, "%-*s  %-7s %9s %11s %13s %13s  %s\n", width, "site", "place", "jobs", "ms",
            "bytes in", "bytes out", "why");
    print_rows(profiles, width);
    clunk_unlock_history();
    print_causes(&clunk_jobs.candidate, width);
}
