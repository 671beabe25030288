// Finds the loops that could keep a launch going: those that may be long, and never give the
// scheduler a turn.
#pragma once

#include "analysis/loops.h"

typedef struct {
    const BlockFlow *flow;
    const LoopFacts *facts;
    BlockList headers; // Outer loops come first.
    // A cycle with several ways in has no header. Each of these blocks only jumps, and closes one.
    BlockList returns;
} LongLoops;

// Needs is_machine. Adds empty blocks to the function, which the caller tidies away.
LongLoops find_long_loops(Arena *arena, Function *function);

// Whether a strip of its iterations takes only a moment, so that it need not poll after each.
bool suits_strips(const LongLoops *loops, const Block *header);
