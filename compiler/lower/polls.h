// Makes a loop leave its body now and then for a *poll*: a block that looks at the time.
#pragma once

#include "analysis/loops.h"
#include "ir/builder.h"

// A loop with no more iterations than this needs no poll.
enum { MAX_SHORT_BOUND = 256 };

// A counted loop polls after each strip of iterations, so that nothing is added to those.
typedef struct {
    Expression *length;
    Expression *are_wanted; // A constant of the kernel's build, or NULL for always.
} Strips;

// Gives each of the loops a new block, without an exit, through which all ways into it now lead.
// This comes before any poll, since a poll may change an exit that leads into another loop.
BlockList detach_loops(Arena *arena, Function *function, const BlockFlow *flow,
                       const BlockList *headers);

// Polls after each strip if there are `strips`, and otherwise after each iteration. Returns the
// block at which the loop starts, and goes on after a poll. Outer loops come first.
Block *add_poll(Builder *builder, const BlockFlow *flow, Block *header, Block *poll,
                const Strips *strips);

bool can_run_in_strips(const LoopFacts *facts, const Block *header);

// Those of a task that shares a warp with others.
Strips short_strips(Arena *arena);

// Yields and goes on at `resumption` if the test holds, and otherwise goes on at `next`.
void build_yield(Builder *builder, PrimitiveName test, Block *resumption, Block *next);
