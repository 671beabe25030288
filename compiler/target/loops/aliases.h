// Which stores a load may see, in the code of a loop kernel.
#pragma once

#include "analysis/definitions.h"

typedef struct {
    const Expression *base;  // NULL if it may be anywhere.
    const Expression *place; // Likewise.
} Store;

typedef LIST(Store) Stores;

// Those of a site include its body's. Stores to views are left out, since only views are read
// there.
void add_stores(const Definitions *definitions, const Instruction *instruction, Stores *stores);
void add_stores_of(Arena *arena, const Function *function, Stores *stores);
// Whether the load may read what one of the stores wrote. If not, it can move before them.
bool may_alias_any(const Expression *load, const Stores *stores);
// Whether one of them may write where the load has read. If not, it can also move after them.
bool may_be_overwritten(const Expression *load, const Stores *stores);

// Whether any load in the block may be overwritten.
bool may_read_any(const Block *block, const Stores *stores);

bool leads_to_view(const Definitions *definitions, Expression *pointer);
// Whether an assignment passes on a view's address in a way that the above cannot follow.
bool hides_view(const Definitions *definitions, const Instruction *instruction);

// Whether it writes to memory, or may.
bool has_effect(const Instruction *instruction);
// Whether control may not get past it, as with a failed assertion.
bool may_stop(const Instruction *instruction);

// Rewrites the loads in the instruction that are not its target, operands first. `is_certain` says
// that the load is made whenever the instruction runs, if that was so of the instruction.
typedef Expression *LoadRule(Expression *load, bool is_certain, void *context);
typedef struct {
    Arena *arena;
    LoadRule *rule;
    void *context;
} LoadRewriter;

void rewrite_loads(LoadRewriter rewriter, Instruction *instruction, bool is_certain);
Expression *rewrite_loads_in(LoadRewriter rewriter, Expression *expression, bool is_certain);
