// What -fcilktool=cilkscale prints.
#pragma once

#include "tools/span/meter.h"

#include <stdio.h>

// OpenCilk's CSV.
void clunk_print_csv_header(FILE *out);
void clunk_print_csv_row(FILE *out, const char *tag, wsp_t measures);

// What a Cilk-5 program prints for --stats.
void clunk_print_statistics(FILE *out, wsp_t measures);

// The stretches that hold most of the span of a meter that has stopped.
void clunk_print_span_table(FILE *out, const Meter *meter);
