// Makes a loop leave its body now and then for a *poll*: a block that looks at the time. Safepoints
// and deadline checks are both made so.
#pragma once

#include "analysis/trip_counts.h"
#include "ir/builder.h"

// A loop with no more iterations than this needs no poll.
enum { MAX_SHORT_BOUND = 256 };

// A counted loop is strip-mined. It polls after each strip of iterations, so that nothing is added
// to those. Any other polls after each iteration.
typedef struct {
    Expression *length;
    Expression *are_wanted; // A constant of the kernel's build, or NULL for always.
    const bool *may_have;   // By header; NULL for all.
} Strips;

// Those of a task that shares a warp with others.
Strips short_strips(Arena *arena, const bool *may_have);

// The two builders are at new blocks, which the caller has to end.
typedef struct {
    const Block *header;
    Builder entrance; // All ways into the loop lead here.
    Builder poll;
    Block *again; // Where the loop starts, and goes on after a poll.
} Poll;
typedef LIST(Poll) Polls;

// Outer loops come first.
Polls add_polls(Function *function, const DataFlow *data, const BlockList *headers, Strips strips);

// Yields and goes on at `resumption` if the test holds, and otherwise goes on at `next`.
void build_yield(Builder *builder, PrimitiveName test, Block *resumption, Block *next);
