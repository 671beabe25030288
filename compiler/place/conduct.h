// What a passage of the host's code may touch, and whether it starts a job.
#pragma once

#include "place/job_sites.h"

typedef struct {
    Referents touches; // Apart from the stack and small variables.
    bool has_job;
    bool touches_after_job;
    bool has_label;
    IndexList assigned;   // Declarations of the variables that it may change.
    bool stores_pointers; // Perhaps, and before one of its touches.
    bool stores_numbers;
} Conduct;

typedef struct {
    Arena *arena;
    // These are for each function by index.
    const JobSites *sites;
    const bool *is_guarded; // A call of such a function counts as a job, and touches nothing.
    struct Helper *helpers; // What is known of the others.
} Observer;

Observer start_observing(const Program *program, const JobSites *sites, const bool *is_guarded);

// Of the passage with all its parts.
Conduct whole_conduct(const Observer *observer, const Function *function, const Passage *passage);
// Of what it evaluates before them.
Conduct own_conduct(const Observer *observer, const Function *function, const Passage *passage);

// Whether the touch's name already means the same object at the start of the passage.
bool is_foreseeable(const Conduct *conduct, const Passage *passage, Referent touch);
