// What variables hold within a block, in terms of what they held at its start. This is for
// recognising shapes: a load in a value says nothing of when it was made.
#pragma once

#include "ir/ir.h"

typedef struct {
    Arena *arena;
    Expression **held; // For each variable by index; NULL if it has not been assigned.
    VariableList assigned;
    const bool *escapes; // For each variable by index. A call or a store may change those.
} Values;

Values start_values(Arena *arena, const Function *function);
// Goes back to the start of a block.
void reset_values(Values *values);
// What cannot be followed becomes undefined.
void step_values(Values *values, const Instruction *instruction);
void find_values_at_exit(Values *values, const Block *block);
Expression *value_now(const Values *values, Expression *expression);

// An integer as `base + constant`, in arithmetic that may wrap round. Conversions that keep its
// value are left out.
typedef struct {
    Expression *base; // NULL if it is a constant.
    int64_t constant;
} Offset;

Offset split_offset(Expression *value);

// The constant that has been added to the variable; 0 if it has changed in another way.
int64_t find_move(const Values *values, const Variable *variable);
