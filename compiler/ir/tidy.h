#pragma once

#include "ir/ir.h"

// Folds constant branches, skips empty blocks, joins straight lines and drops what cannot be
// reached. Afterwards the blocks are in reverse postorder, as close to source order as that allows.
void tidy_blocks(Arena *arena, Function *function);

// Only drops unreachable blocks and puts the rest in order.
void order_blocks(Arena *arena, Function *function);
