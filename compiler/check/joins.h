// The third restriction: judges what a parent does with its children's results.
#pragma once

#include "check/spawn_paths.h"

// Fills in the join if the rule is kept.
Verdict judge_join(Terms *terms, Function *function, const SpawnPath *path, Join *join);
