// How far a program has been lowered. Each stage adds an invariant to those of the earlier ones,
// and pipeline/stages.c checks them.
#pragma once

typedef enum {
    IR_CILK,        // Blocks are reachable and in reverse postorder. Nothing is a suspension yet.
    IR_TASKS,       // There is no parallel_for.
    IR_COROUTINES,  // Only coroutines may suspend, and whatever is spawned is one.
    IR_ADDRESSLESS, // No variable's address is taken.
    IR_SUSPENSIONS, // Suspensions stand for all spawns, syncs, pauses and calls of coroutines.
    IR_FRAMES,      // Each suspension saves the variables that are live across it.
} IrStage;
