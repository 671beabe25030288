// Recognises `for (index = 0; index < bound; index++) total += term(array[index])`, and the same
// with a maximum or a minimum.
#pragma once

#include "analysis/flow.h"
#include "analysis/liveness.h"
#include "analysis/values.h"

typedef struct {
    Block *header, *body;
    Variable *index, *total;
    Variable *array; // The array itself, or a pointer to it.
    Expression *bound, *element, *term;
    Reduction reduction;
} Fold;

bool find_fold(Values *values, const BlockFlow *flow, const Liveness *liveness, Block *header,
               Fold *fold);

// The variable that a place is in or is reached from, or NULL.
Variable *array_of(const Expression *place);
// The variable by which a place indexes its array, or NULL.
Variable *index_of(const Expression *place);

// The fold's term for an element that has this value.
Expression *term_for(Arena *arena, const Fold *fold, Expression *value);
