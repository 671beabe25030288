// Lowering for --schedule=levels, where a task is a plain function that ends at its sync.
#pragma once

#include "check/restrictions.h"

// Replaces each task's spawns by calls of `NAME_spawn`, which stores a child's arguments, and what
// follows its sync by a call of `NAME_keep`, which stores its own value for the host's reduction.
void cut_tasks_at_sync(Program *program);

// The kernel's function `NAME_verb` for an entry.
const char *task_function_name(Arena *arena, const Function *entry, const char *verb);

// All zero for an entry that never spawns.
TaskReduction reduction_of(const Function *entry);
unsigned spawn_count_of(const Function *entry);

// The size of an element of the results, which holds a result or else a parent's own value.
uint64_t result_slot_size(const Function *entry);

// NAME.cl: a kernel for each entry, as the spec API expects it.
const char *emit_levels_kernel(const Program *program, const char *source_name);
