// The call graph, and what flows along it.
#pragma once

#include "ir/ir.h"
#include "support/graph.h"

// Sets each function's callees, effects and is_recursive, and gives an obstacle to every function
// that reaches one. Spawns count as calls. May be run again after the code has changed.
void analyse_calls(Program *program);

// For each function by index, whether it is one of `roots` or they reach it.
bool *find_reachable(const Program *program, const FunctionList *roots);

// For each function by index, whether it passes the test or reaches one that does.
typedef bool FunctionTest(Arena *arena, const Function *function);
bool *find_leading_to(const Program *program, FunctionTest *test);

void add_spawned_functions(Arena *arena, const Function *function, FunctionList *children);

// Its nodes are the functions' indices.
Graph make_call_graph(const Program *program);

bool can_run_on_device(const Function *function);

// Those of the function or primitive that it calls, if any.
unsigned effects_of(const Instruction *instruction);

// Whether it finds the view of the reducer whose address is its first argument.
bool finds_view(const Instruction *instruction);
// Whether it allocates for alloca or a variable-length array. It may be NULL.
bool takes_scratch(const Primitive *action);

// Whether any device code needs views of reducers.
bool uses_views(const Program *program);

// Whether it writes to memory, or may.
bool has_effect(const Instruction *instruction);
// Whether control may not get past it, as with a failed assertion.
bool may_stop(const Instruction *instruction);
