#include "device/timing.h"

#include "device/status.h"
#include "support/array.h"
#include "support/recorder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cl_event event;
    const char *name;
    double queued_ms;
} Launch;

struct ClunkTimer {
    pthread_mutex_t lock;
    // Oldest first, which is the order in which they finish.
    struct {
        Launch *items;
        size_t count, capacity;
    } pending;
};

ClunkTimer *clunk_timer_create(void)
{
    ClunkTimer *timer = malloc(sizeof *timer);
    if (timer)
        *timer = (ClunkTimer){.lock = PTHREAD_MUTEX_INITIALIZER};
    return timer;
}

bool clunk_timing_watch(ClunkTimer *timer, cl_event event, const char *name, double queued_ms,
                        ClunkError *error)
{
    pthread_mutex_lock(&timer->lock);
    bool has_room = CLUNK_MAKE_ROOM(&timer->pending);
    if (has_room)
        timer->pending.items[timer->pending.count++] = (Launch){event, name, queued_ms};
    pthread_mutex_unlock(&timer->lock);
    if (has_room)
        return true;
    CLUNK_RELEASE(clReleaseEvent, event);
    return clunk_fail(error, "out of memory");
}

static bool read_time(cl_event event, cl_profiling_info moment, cl_ulong *nanoseconds,
                      ClunkError *error)
{
    return CLUNK_CALL(error, clGetEventProfilingInfo, event, moment, sizeof *nanoseconds,
                      nanoseconds, NULL);
}

static bool report(const Launch *launch, ClunkError *error)
{
    cl_ulong queued, started, ended;
    if (!read_time(launch->event, CL_PROFILING_COMMAND_QUEUED, &queued, error) ||
        !read_time(launch->event, CL_PROFILING_COMMAND_START, &started, error) ||
        !read_time(launch->event, CL_PROFILING_COMMAND_END, &ended, error))
        return false;
    // The moment of enqueueing is known on both clocks, and so links them.
    double waited_ms = 1e-6 * (double)(cl_long)(started - queued);
    if (!clunk_device_thread.is_rehearsing)
        clunk_record_kernel(launch->name, launch->queued_ms + waited_ms,
                            1e-6 * (double)(ended - started));
    return true;
}

bool clunk_timing_collect(ClunkTimer *timer, ClunkError *error)
{
    if (!clunk_is_recording())
        return true;
    pthread_mutex_lock(&timer->lock);
    bool succeeded = true;
    size_t done = 0;
    for (; succeeded && done < timer->pending.count; done++) {
        const Launch *launch = &timer->pending.items[done];
        cl_int state;
        succeeded = CLUNK_CALL(error, clGetEventInfo, launch->event,
                               CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (succeeded && state > CL_COMPLETE)
            break;
        succeeded = succeeded && clunk_check(state, launch->name, error) && report(launch, error);
        CLUNK_RELEASE(clReleaseEvent, launch->event);
    }
    if (done > 0) {
        timer->pending.count -= done;
        memmove(timer->pending.items, timer->pending.items + done,
                timer->pending.count * sizeof *timer->pending.items);
    }
    pthread_mutex_unlock(&timer->lock);
    return succeeded;
}
