// Whether work-items may share the iterations of serial loops, as a test to be made beforehand.
#pragma once

#include "analysis/definitions.h"
#include "analysis/liveness.h"
#include "analysis/loops.h"
#include "ir/builder.h"

// `for (variable = start; variable < limit; variable++)`
typedef struct {
    Block *header, *way_in;
    Expression *variable, *start;
    Expression *first, *last; // As longs that can be worked out before the row's loops.
    Instruction *step;
} CountedLoop;

// The part of a body from its first loop on.
typedef struct {
    Arena *arena;
    Function *function;
    const BlockFlow *flow;
    Definitions definitions;
    const Block *header;
    bool *varies;     // For each variable by index, whether that part assigns it.
    bool *is_carried; // Likewise, whether a loop may read what its last iteration assigned.
    Liveness liveness;
    LIST(CountedLoop) columns; // The loops to be shared. None is inside another.
} Row;

bool is_in_row(const Row *row, const Block *block);
// Returns false if the loop is not of that form.
bool measure_loop(const Row *row, Block *header, CountedLoop *found);
// Returns false unless the address is linear in the counter of just one of the loops round the
// block.
bool find_indexing_loop(const Row *row, const Block *block, Expression *address,
                        CountedLoop *found);

// Builds an int that is true if what the nth iteration of a column loop writes is touched only by
// the nth iterations of those loops. Returns NULL if the addresses are not plain enough to tell.
Expression *build_independence_test(Builder *builder, const Row *row);
