// What the host's copy of a function needs to know of its source, which the blocks do not show:
// the memory that each statement may touch, and the header of a cilk_for.
#pragma once

#include "ir/ir.h"

// The host may name variables smaller than this at any time; see include/clunk/holds.h.
enum { SMALL_OBJECT_BYTES = 4096 };

// The object that an access or a pointer goes to.
typedef struct {
    enum {
        REFERENT_NEAR,     // A local or small variable, a literal, or nothing.
        REFERENT_VARIABLE, // Any other variable.
        REFERENT_POINTEE,  // What a variable points into.
        REFERENT_UNKNOWN,
    } kind;
    const char *name;
    size_t declaration; // The token of that name.
    bool is_exposed;    // Code that does not name the pointer may change it.
    bool is_indexed; // So it may lie in another object than the pointer does, as with `a - 1000`.
    int parameter;   // Its index if the pointer is one, else -1.
    size_t token;    // Of the use.
} Referent;

typedef LIST(Referent) Referents;

typedef struct {
    Function *callee;
    TokenRange tokens;
    Referents arguments;
} PassageCall;

typedef enum {
    PASSAGE_STATEMENT,
    PASSAGE_BLOCK,
    PASSAGE_DECLARATION,
    PASSAGE_LOOP,
    PASSAGE_CLAUSE,        // A loop's condition or step.
    PASSAGE_PARALLEL_LOOP, // Has nothing but its tokens.
} PassageKind;

// A statement. The lists are of what it evaluates itself, before any of its parts.
typedef struct Passage {
    PassageKind kind;
    TokenRange tokens;
    Referents touches;
    LIST(PassageCall) calls;
    IndexList assigned;   // Declarations of the pointers that it may aim at another object.
    bool stores_pointers; // Perhaps, and before it is done with its other accesses.
    bool ends_by_storing_pointer;
    bool steps_pointers; // By `++`, `+=` and the like.
    bool has_statements; // In an expression or under a pragma, so its order is not its text's.
    bool has_label;
    bool makes_object; // It is an expression with a compound literal, which outlives it.
    LIST(struct Passage *) parts;
} Passage;

// A variable that the start of a cilk_for sets.
typedef struct {
    const char *name;
    size_t declaration; // The token of that name.
    Expression *place;  // In the loop's function.
    bool is_private;    // The loop has its own, so no capture tells how far the host has got.
} LoopVariable;

// Of a cilk_for that the host can hand over at any iteration.
typedef struct LoopSyntax {
    LIST(LoopVariable) variables;
} LoopSyntax;
