// Symbolic values for the restriction checker. A term is an expression that exists only once, so
// terms are compared by address, and a chain of maxima that doubles as a tree stays small.
#pragma once

#include "ir/expression.h"
#include "support/map.h"

typedef struct {
    Arena *arena;
    Map by_content, facts;
    ExpressionList children, owns;
} Terms;

typedef struct {
    Location birth;       // Where the source first computes it.
    bool has_child;       // It depends on a child's result.
    bool has_undefined;   // It depends on a value that the checker has lost.
    uint64_t written_out; // Nodes that it has as a tree, saturating.
} TermFacts;

Expression *make_term(Terms *terms, Expression *expression, Location location);
const TermFacts *facts_of(const Terms *terms, const Expression *term);

// The result of the child with this rank among its parent's spawns.
Expression *child_term(Terms *terms, unsigned rank, Type type);
// Stands for a parent's own value.
Expression *own_term(Terms *terms, Type type);

bool is_constant(const Expression *expression);
