// A spawned block gets a copy of each variable that it only reads. That is wrong if its parent
// changes the variable meanwhile, and a lock or an atomic keeps that from being a race.
#pragma once

#include "analysis/outstanding.h"

// Gives such a parent and its callers an obstacle. Needs the functions' effects.
void check_for_stale_copies(Program *program);

// The name of a variable whose copy in this child may be stale, or NULL.
const char *find_stale_copy(Arena *arena, const Function *parent, const SpawnExtent *extent);
