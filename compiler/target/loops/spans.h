// Whether work-items may share the iterations of serial loops, as a test to be made beforehand.
#pragma once

#include "analysis/trip_counts.h"
#include "ir/builder.h"

// The part of a body from its first loop on.
typedef struct {
    DataFlow data;
    const Block *header;     // Of that loop.
    Block *preheader;        // Likewise. The test is made at its end.
    BlockList columns;       // The headers of the loops to be shared. None is inside another.
    Assumptions assumptions; // On which their counts rest.
    ExpressionList watched;  // Loads that have been made early; see speculation.c.
} Row;

bool is_in_row(const Row *row, const Block *block);

// The header of the outermost loop that moves an address; NULL if none does, or if the address is
// not linear in the loops round it.
const Block *find_indexing_loop(const Row *row, Expression *address, Position where);

// Ints that the code of a test computes.
typedef struct {
    // What the nth iteration of a column loop writes is touched only by the nth iterations of
    // those loops. NULL if the addresses are not plain enough to tell.
    Expression *are_independent;
    // The row does not write what it watches, which the first relies on. NULL if it watches
    // nothing.
    Expression *spares_watched;
} RowTest;

RowTest build_row_test(Builder *builder, const Row *row);
