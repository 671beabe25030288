#include "support/profile.h"

#include "support/clock.h"
#include "support/json.h"
#include "support/settings.h"
#include "support/trace.h"

#include <pthread.h>
#include <stdlib.h>

static bool is_on, is_tracing;
static _Thread_local bool is_rehearsing;
static double origin_ms;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    char device[256];
    size_t launches, bytes_to_device, bytes_to_host, jobs, host_jobs, cache_hits;
    double kernel_ms, job_ms, host_job_ms, build_ms;
} totals;

static void print_totals(FILE *out)
{
    fputs("{\"device\": ", out);
    bool is_unused = totals.host_jobs > 0 && totals.launches == 0;
    clunk_json_string(out, totals.device[0] && !is_unused ? totals.device : "host");
    fprintf(out, ", \"launches\": %zu", totals.launches);
    fprintf(out, ", \"kernel_ms\": %.6f", totals.kernel_ms);
    fprintf(out, ", \"bytes_to_device\": %zu", totals.bytes_to_device);
    fprintf(out, ", \"bytes_to_host\": %zu", totals.bytes_to_host);
    fprintf(out, ", \"jobs\": %zu", totals.jobs);
    fprintf(out, ", \"host_jobs\": %zu", totals.host_jobs);
    fprintf(out, ", \"job_ms\": %.6f", totals.job_ms);
    fprintf(out, ", \"host_job_ms\": %.6f", totals.host_job_ms);
    fprintf(out, ", \"build_ms\": %.6f", totals.build_ms);
    fprintf(out, ", \"cache_hits\": %zu}\n", totals.cache_hits);
}

static void save_files(void)
{
    if (!is_on)
        return;
    const ClunkSettings *settings = clunk_settings();
    pthread_mutex_lock(&lock);
    if (settings->stats_path)
        clunk_json_save(settings->stats_path, print_totals);
    if (settings->trace_path)
        clunk_json_save(settings->trace_path, clunk_trace_print);
    pthread_mutex_unlock(&lock);
}

static void leave_files_to_parent(void)
{
    is_on = false;
}

static void start(void)
{
    const ClunkSettings *settings = clunk_settings();
    is_tracing = settings->trace_path != NULL;
    is_on = is_tracing || settings->stats_path;
    origin_ms = clunk_profile_now();
    if (is_on) {
        pthread_atfork(NULL, NULL, leave_files_to_parent);
        atexit(save_files);
    }
}

void clunk_profile_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

bool clunk_profile_is_on(void)
{
    clunk_profile_start();
    return is_on;
}

double clunk_profile_now(void)
{
    return 1e-6 * (double)clunk_nanoseconds();
}

static bool begin_report(void)
{
    return clunk_profile_is_on() && pthread_mutex_lock(&lock) == 0;
}

static void end_report(void)
{
    pthread_mutex_unlock(&lock);
}

// Returns the span's duration.
static double end_span(const char *name, double start_ms)
{
    double duration_ms = clunk_profile_now() - start_ms;
    if (is_tracing)
        clunk_trace_span(CLUNK_LANE_HOST, name, start_ms - origin_ms, duration_ms);
    return duration_ms;
}

void clunk_profile_span(const char *name, double start_ms)
{
    if (!begin_report())
        return;
    end_span(name, start_ms);
    end_report();
}

void clunk_profile_counter(const char *name, double value)
{
    if (!begin_report())
        return;
    if (is_tracing)
        clunk_trace_counter(name, clunk_profile_now() - origin_ms, value);
    end_report();
}

void clunk_profile_job(bool on_device, double start_ms)
{
    if (!begin_report())
        return;
    totals.jobs++;
    totals.host_jobs += !on_device;
    double duration_ms = end_span(on_device ? "job" : "job on the host", start_ms);
    totals.job_ms += duration_ms;
    totals.host_job_ms += on_device ? 0 : duration_ms;
    end_report();
}

void clunk_profile_rehearse(bool is_rehearsal)
{
    is_rehearsing = is_rehearsal;
}

void clunk_profile_open(const char *device_name, double start_ms)
{
    if (!begin_report())
        return;
    snprintf(totals.device, sizeof totals.device, "%s", device_name);
    end_span("open", start_ms);
    end_report();
}

void clunk_profile_build(bool from_cache, double start_ms)
{
    if (!begin_report())
        return;
    totals.cache_hits += from_cache;
    totals.build_ms += end_span(from_cache ? "build from the cache" : "build", start_ms);
    end_report();
}

void clunk_profile_transfer(bool to_device, size_t size, double start_ms)
{
    if (is_rehearsing || !begin_report())
        return;
    *(to_device ? &totals.bytes_to_device : &totals.bytes_to_host) += size;
    end_span(to_device ? "write" : "read", start_ms);
    end_report();
}

void clunk_profile_launch(void)
{
    if (is_rehearsing || !begin_report())
        return;
    totals.launches++;
    end_report();
}

void clunk_profile_kernel(const char *name, double start_ms, double duration_ms)
{
    if (is_rehearsing || !begin_report())
        return;
    totals.kernel_ms += duration_ms;
    if (is_tracing)
        clunk_trace_span(CLUNK_LANE_DEVICE, name, start_ms - origin_ms, duration_ms);
    end_report();
}
