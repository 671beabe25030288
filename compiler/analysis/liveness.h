// Which variables may still be read. The sets know only of reads by name, which is all that a
// frame needs. Before dropping or moving an assignment, ask `may_be_read`.
#pragma once

#include "ir/ir.h"

// A bit for each variable by index.
typedef uint64_t *VariableSet;

typedef struct {
    Arena *arena;
    size_t words;
    VariableSet *at_start; // For each block by index. Blocks may share a set.
    const bool *escapes;   // For each variable by index.
} Liveness;

Liveness find_liveness(Arena *arena, const Function *function);
// Leaves out those that only feed dead ones. For a function none of whose addresses escape.
Liveness find_needed_variables(Arena *arena, const Function *function);
bool set_contains(const uint64_t *set, const Variable *variable);

// Whether the value that the variable has at the start of the block may be read, by name or through
// a pointer.
bool may_be_read(const Liveness *liveness, const Block *block, const Variable *variable);

// What is live at the start of any of the block's successors, in the order of the variables.
VariableList live_after(const Liveness *liveness, const Function *function, const Block *block);

// A new set of what is live before the block's exit, which `step_back` then moves over its
// instructions from the last to the first.
VariableSet live_before_exit(const Liveness *liveness, const Block *block);
void step_back(VariableSet live, const Instruction *instruction);
