// Where a host function hands work to the runtime, by the tokens of its text.
#pragma once

#include "ir/passage.h"
#include "support/map.h"

// These take in the statements that were outlined from the function.
typedef struct {
    FunctionList callees;
    FunctionList loops; // Its cilk_for statements, each before those inside it.
    IndexList waits;    // A token of each offloaded cilk_for and of its own syncs, in order.
    Map spawns;         // The offloaded ones, by their closing parenthesis.
    bool offloads;      // It has such a cilk_for or spawn.
} JobSites;

// For each function by index. Needs their placement.
const JobSites *find_job_sites(const Program *program);

// Whether there is a sync or an offloaded cilk_for among the tokens.
bool waits_within(const JobSites *sites, TokenRange tokens);
// NULL if the call is not one.
const Spawn *offloaded_spawn(const JobSites *sites, const PassageCall *call);
bool is_offloaded_loop(const JobSites *sites, const Passage *loop);

// Adds the functions that are called in a loop with jobs. If another file defines one, guards need
// to see that. It needs only the analysis of calls.
void add_calls_between_jobs(const Program *program, FunctionList *callees);
