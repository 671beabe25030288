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
    uint64_t bound; // The constant at which its header's test ends it, as a counter rises; or 0.
} LoopFacts;

// For each block by index; meaningful for headers.
LoopFacts *find_loop_facts(Arena *arena, const Function *function, const BlockFlow *flow);

bool runs_in_each_iteration(const BlockFlow *flow, const Block *header, const Block *block);

// The header's test, if the loop goes on just while `variable < limit`, or another ordering of
// integers, holds; otherwise NULL.
const Expression *find_loop_test(const BlockFlow *flow, const Block *header);
// Whether the header is the only block with a way out. The loop's blocks are among `blocks`.
bool ends_only_at_header(const BlockFlow *flow, const Block *header, const BlockList *blocks);
// NULL unless one block leads into the loop, and only there.
Block *find_way_in(const BlockFlow *flow, const Block *header);
// The constant in `x = x + constant`, or in `x = x - constant` if that is the direction; else NULL.
const Expression *constant_step(const Instruction *instruction, Operator direction);
bool steps_by_one(const Instruction *instruction, Operator direction);

// Whether the loop may go on until another task changes something.
bool may_spin(const Function *function, const BlockFlow *flow, const Block *header);

// Whether an iteration of a cilk_for is over in a few instructions.
bool is_light(const Function *body);
