// Times launches for the profile without making the host wait for them.
#pragma once

#include "device/device.h"

typedef struct ClunkTimer ClunkTimer;

// One for each queue. Returns NULL when out of memory.
ClunkTimer *clunk_timer_create(void);

// Takes over the event of a launch that was enqueued at `queued_ms` on the profile's clock.
bool clunk_timing_watch(ClunkTimer *timer, cl_event event, const char *name, double queued_ms,
                        ClunkError *error);

// Reports the launches that have finished. Call it after waiting for the queue: by the time that
// the profile is written, the OpenCL driver may have shut down.
bool clunk_timing_collect(ClunkTimer *timer, ClunkError *error);
