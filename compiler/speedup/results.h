// What clunk-speedup has measured, and the two ways in which it shows that.
#pragma once

#include "support/list.h"

#include <stdio.h>

typedef struct {
    unsigned workers;
    double seconds;
} Timing;

typedef struct {
    const char *title;
    unsigned cores;
    double work, span, burdened_span; // In seconds.
    LIST(Timing) timings;             // From one worker, which speed-ups are relative to, upwards.
    const char *device;               // NULL unless one has run all the jobs.
    double device_seconds;
} Results;

void print_table(FILE *out, const Results *results);
// As SVG.
void print_plot(FILE *out, const Results *results);
