// Runs the two builds of a program. Each function reports its own failure.
#pragma once

#include "speedup/results.h"

typedef struct {
    Arena *arena;
    const char *program, *measuring_program; // The second is built with -fcilktool=cilkscale.
    TextList arguments;
    const char *scratch_file;
    unsigned workers, repeats;
} Experiment;

// Also has the program print the table of its span.
bool measure_span(const Experiment *experiment, Results *results);
bool time_workers(const Experiment *experiment, Results *results);
// `device` is a value for CLUNK_DEVICE.
bool time_device(const Experiment *experiment, const char *device, Results *results);

// Returns false.
bool fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
