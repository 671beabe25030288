// Finds the loops that could keep a launch going: those that may be long, and never give the
// scheduler a turn.
#pragma once

#include "analysis/induction.h"

typedef struct {
    DataFlow data;
    const bool *is_tight; // By header: it neither suspends nor has a loop in it or its callees.
    BlockList headers;    // Outer loops come first.
    // A cycle with several ways in has no header. Each of these blocks only jumps, and closes one.
    BlockList returns;
} LongLoops;

// For each function by index, whether it or a callee loops or is a coroutine.
const bool *find_functions_with_loops(Program *program);

// Adds empty blocks to the function, which the caller tidies away.
LongLoops find_long_loops(Arena *arena, Function *function, const bool *has_loops);
