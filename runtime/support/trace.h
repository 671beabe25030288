// A timeline in the Chrome trace format. Callers take turns.
#pragma once

#include <stdio.h>

typedef enum { CLUNK_LANE_HOST, CLUNK_LANE_DEVICE } ClunkLane;

// Names are copied. Events that find no memory are dropped.
void clunk_trace_span(ClunkLane lane, const char *name, double start_ms, double duration_ms);
void clunk_trace_counter(const char *name, double time_ms, double value);

void clunk_trace_print(FILE *out);
