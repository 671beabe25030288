// Where each variable of a function without spawns gets its value.
#pragma once

#include "ir/ir.h"

typedef struct {
    InstructionList writes; // Of all of it or a part; not those that only make it undefined.
    bool is_parameter, escapes;
} Definition;

typedef struct {
    Arena *arena;
    Definition *of; // For each of the first `count` variables. Later ones must be parameters.
    size_t count;
} Definitions;

Definitions find_definitions(Arena *arena, const Function *function);

// Whether the expression is a parameter that keeps its first value.
bool is_fixed_parameter(const Definitions *definitions, const Expression *expression);
// If the expression is a variable that only one instruction sets, that instruction.
const Instruction *sole_write(const Definitions *definitions, const Expression *expression);
// If that is an assignment, its value.
Expression *sole_value(const Definitions *definitions, const Expression *expression);

// The same value as arithmetic on constants and fixed parameters, or NULL if it is not that.
Expression *in_terms_of_parameters(const Definitions *definitions, Expression *expression);
