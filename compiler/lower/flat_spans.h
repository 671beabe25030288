// Whether the iterations of a serial loop are independent, as a test to be made before it starts.
#pragma once

#include "analysis/definitions.h"
#include "analysis/flow.h"
#include "ir/builder.h"

// `for (variable = start; variable < limit; variable++)`, which ends only so.
typedef struct {
    Block *header, *way_in;
    Expression *variable, *start; // The second is what the first is set to on the way in.
    Expression *first, *last;     // As longs that do not vary within the outermost of these loops.
    Instruction *step;
} CountedLoop;

typedef struct {
    Arena *arena;
    Function *function;
    const BlockFlow *flow;
    Definitions definitions;
    const Block *header;
    bool *varies; // For each variable by index, whether the loop assigns it.
} SerialLoop;

// For the serial loop itself or one inside it. Returns false if it is not of that form.
bool find_counted_loop(const SerialLoop *serial, Block *header, CountedLoop *found);

// Builds an int that is true if no iteration writes memory that another touches. Returns NULL if
// the addresses are not plain enough to tell.
Expression *build_independence_test(Builder *builder, const SerialLoop *serial,
                                    const CountedLoop *counted);
