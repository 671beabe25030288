// A timeline in the Chrome trace format. Callers take turns.
#pragma once

#include <stdio.h>

typedef enum { CLUNK_LANE_HOST, CLUNK_LANE_DEVICE } ClunkLane;

// A zeroed trace is empty.
typedef struct {
    // Mapped, not allocated, so that a job never mistakes them for the program's data.
    struct ClunkTraceEvent *events;
    size_t count, capacity;
} ClunkTrace;

// Names are copied. Events that find no memory are dropped.
void clunk_trace_span(ClunkTrace *trace, ClunkLane lane, const char *name, double start_ms,
                      double duration_ms);
void clunk_trace_counter(ClunkTrace *trace, const char *name, double time_ms, double value);

void clunk_trace_print(const ClunkTrace *trace, FILE *out);
