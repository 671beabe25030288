// What a loop contains, and how long it runs. A loop is named by its header.
#pragma once

#include "analysis/flow.h"

typedef struct {
    size_t size;            // In instructions and blocks.
    bool reads_memory;      // Also in the functions that it calls.
    bool indexes_variables; // It takes a part of a variable at an offset that is not constant.
    bool has_inner_loop;
    bool writes, calls;
    // It has no inner loop, and steps by one towards a bound that is fixed before it starts.
    // Nothing that it reads can keep it going.
    bool is_counted;
    uint64_t bound; // The constant that its header's test says a variable stays below, or 0.
} LoopFacts;

// For each block by index; meaningful for headers.
LoopFacts *find_loop_facts(Arena *arena, const Function *function, const BlockFlow *flow);

bool runs_in_each_iteration(const BlockFlow *flow, const Block *header, const Block *block);
