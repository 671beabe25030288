// What a pointer may lead to, and which accesses may touch the same bytes.
#pragma once

#include "analysis/induction.h"

// ==== Origins ====

// What a pointer is an offset from. Just one of these is set.
typedef struct {
    const Expression *value; // Such as an object, an address, a load or a parameter.
    const Instruction *call; // Whose result it is, or which sets a part of it.
} Origin;

enum { MAX_ORIGINS = 64, MAX_TRACED_VARIABLES = 32 };

typedef struct {
    Origin origins[MAX_ORIGINS];
    const Expression *variables[MAX_TRACED_VARIABLES]; // Those that it has passed through.
    size_t origin_count, variable_count;
    bool is_lost;      // It may have other origins too: a variable on the way escapes, or else
    bool is_cut_short; // they are too many to list.
} Trace;

// Follows a pointer back through assignments, without regard to their order. Given a loop, it
// follows only those inside, and what the variables held before is the caller's concern. Any other
// value can be traced too, through copies and selections.
void trace_pointer(const Definitions *definitions, const Loop *loop, const Expression *pointer,
                   Trace *trace);

// Whether it points into the view of a reducer.
bool leads_to_view(const Definitions *definitions, const Expression *pointer);
// Likewise for a place. This is an ExpressionTest.
bool is_in_view(const Expression *place, const void *definitions);
// Whether an assignment passes on a view's address in a way that the above cannot follow.
bool hides_view(const Definitions *definitions, const Instruction *instruction);

// ==== Places ====

// Whether two places may be the same. Those in memory are told apart only by their types.
bool may_overlap(const bool *escapes, const Expression *a, const Expression *b);

// The global or string that an address is known to point into, or NULL.
Object *object_at(const Expression *address);
// The place's offset in its variable or object, or false if that is not a constant.
bool find_place_offset(const Expression *place, uint64_t *offset);
// Whether two places may share bytes of one variable or named object. Pointers are not followed.
bool places_overlap(const Expression *a, const Expression *b);

// ==== Loads and stores ====

typedef struct {
    const Expression *base;  // NULL if it may be anywhere.
    const Expression *place; // Likewise.
} Store;

typedef LIST(Store) Stores;

// Those of a parallel_for include its body's. Stores to views are left out, since only views are
// read there.
void add_stores(const Definitions *definitions, const Instruction *instruction, Stores *stores);
void add_stores_of(Arena *arena, const Function *function, Stores *stores);
// Whether the load may read what one of the stores wrote. If not, it can move before them.
bool may_alias_any(const Expression *load, const Stores *stores);
// Whether one of them may write where the load has read. If not, it can also move after them.
bool may_be_overwritten(const Expression *load, const Stores *stores);

// Whether any load in the block may be overwritten.
bool may_read_any(const Block *block, const Stores *stores);
