// Runs what follows a sync on symbolic values, with the children's implicit inlets first.
#pragma once

#include "check/spawn_paths.h"

typedef struct {
    Cell cell;
    Location location;
} GlobalStore;

// In terms of the children's results, and of the variables and the memory at the sync.
typedef struct {
    Expression *result; // NULL if it is void.
    Location result_location;
    LIST(GlobalStore) stores;
    InstructionList calls; // Of functions without effects, whose targets the terms may mention.
    Verdict verdict;       // Why the code cannot be put in such terms.
} Epilogue;

Epilogue evaluate_epilogue(Terms *terms, Function *function, const SpawnPath *path);
