// Measures one thread's work and span as it runs the instrumented elision.
//
// The thread's *path* is the longest one that leads to the strand that is running. A child starts
// with its parent's, the parent goes on from the same, and a sync keeps the longest of all.
//
// The *burdened* span also charges each spawn for a steal, as in Cilkview and OpenCilk's Cilkscale.
#pragma once

#include "tools/span/stopwatch.h"
#include "tools/span/stretches.h"

#include <cilk/cilkscale.h>
#include <stdbool.h>

typedef struct {
    const ClunkToolSite *site;
    const ClunkToolSite *child; // The site of the one that is running, or NULL.
    bool is_loop;
    Path at_spawn, longest; // The second is a finished child's, and has no span if there is none.
    int64_t work_at_spawn, burdened_at_spawn, longest_burdened;
    unsigned long iterations, group; // Of a loop: those begun, and those in the running child.
} Frame;

typedef struct {
    bool is_started;
    Stopwatch watch;
    int64_t work, burdened_span;
    Path path;
    Point start;         // Of the running strand.
    int64_t strand_time; // So far. The totals include it, but no stretch does yet.
    Stretches stretches;
    Frame *frames; // Those from `depth` on keep their paths' memory for reuse.
    size_t depth, capacity;
} Meter;

void clunk_meter_start(Meter *meter);
// Up to now.
wsp_t clunk_meter_read(Meter *meter);
// Ends whatever is running, as for exit.
wsp_t clunk_meter_stop(Meter *meter);
void clunk_meter_free(Meter *meter);

// These do the work of the hooks of the same names.
ClunkToolFrame clunk_meter_enter(Meter *meter, const ClunkToolSite *site, bool is_loop);
void clunk_meter_sync(Meter *meter, ClunkToolFrame frame, const ClunkToolSite *site);
void clunk_meter_leave(Meter *meter, ClunkToolFrame frame);
void clunk_meter_begin_child(Meter *meter, ClunkToolFrame frame, const ClunkToolSite *site);
void clunk_meter_end_child(Meter *meter, ClunkToolFrame frame);
unsigned long clunk_meter_begin_iterations(Meter *meter, ClunkToolFrame frame);
