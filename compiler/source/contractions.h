// Finds where, in clang's expansion of a macro use, clang's own headers have been expanded.
//
// The host compiler would not understand `__c11_atomic_load(p, 5)`. So where the rewriter has to
// write out an expansion, it *contracts* those tokens to `atomic_load(p)` again.
#pragma once

#include "source/probe.h"

typedef struct {
    size_t parameter;
    Range tokens;
} Substitution;

typedef struct Contraction {
    const char *macro;
    bool has_parentheses;
    size_t parameter_count;
    Range tokens;
    LIST(Substitution) substitutions; // In order. Each parameter has at least one.
} Contraction;

typedef struct Contractor Contractor;

Contractor *contractor_create(Arena *arena, const Reading *clang, const Reading *host);

// Sets `contraction` in the origins of the tokens of one use, which the host expands otherwise.
void find_contractions(const Contractor *contractor, TokenStream *stream, Range tokens,
                       const LexemeList *host_expansion);
