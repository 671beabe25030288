// Induction variables: how a value changes from one iteration of a loop to the next, and how many
// iterations there are. It works on what the code computes, so the loop's spelling does not matter.
#pragma once

#include "analysis/flow.h"

// Before an instruction of a block or, at one past the last, before its exit.
typedef struct {
    const Block *block;
    size_t index;
} Position;

typedef struct {
    Position position;
    const Expression *value; // NULL unless it is a plain assignment to the whole variable.
} Write;

typedef LIST(Write) Writes;

// Of a function that is in order. It stays true when code is appended to blocks.
typedef struct {
    Arena *arena;
    const Function *function;
    const BlockFlow *flow;
    Writes *writes; // For each of the first `count` variables.
    const bool *escapes;
    size_t count;
    bool signed_overflow_wraps;
} DataFlow;

DataFlow find_data_flow(const Program *program, const Function *function);

// Whether every way to the second passes the first.
bool precedes(const DataFlow *data, Position first, Position second);

// A loop, or without a header the body of a cilk_for, whose first parameter counts in steps of one.
typedef struct {
    const DataFlow *data;
    const Block *header;
    const Variable *counter; // Known not to wrap round, whatever its type. May be NULL.
} Loop;

bool is_in_loop(const Loop *loop, const Block *block);

// In iteration n, `start + n * step`. Both are in terms of values before the loop. A start that
// varies is a long or a pointer, and its step a long.
typedef struct {
    Expression *start;
    Expression *step; // NULL if it does not vary.
} Recurrence;

// Returns false if the value is not of that form, or loads, or may trap.
bool find_recurrence(const Loop *loop, const Expression *value, Position where, Recurrence *found);
// The start of a value that does not vary; otherwise NULL.
Expression *find_invariant(const Loop *loop, const Expression *value, Position where);

typedef struct {
    Expression *runs; // Whether any iteration gets past the header's test.
    Expression *last; // If so, the number of the last that does, as an unsigned long.
} TripCount;

// For a loop that only its header's test can end. Sets its counter.
bool find_trip_count(Loop *loop, TripCount *found);

// An invariant that tells whether all of those iterations get to the block, or none; else NULL.
Expression *find_condition(const Loop *loop, const Block *block);
