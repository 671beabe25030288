// For how long each spawned child may be outstanding.
#pragma once

#include "ir/ir.h"
#include "support/address_set.h"

typedef struct {
    Instruction *spawn;
    InstructionList syncs; // Those that may be the first after the spawn.
    bool is_last;          // Nothing runs between it and those.
    bool repeats;          // It may run again before them.
    bool has_sibling;      // Two children may be outstanding at once, of which it is one.
} SpawnExtent;

typedef LIST(SpawnExtent) SpawnExtents;

// In the order of the blocks.
SpawnExtents find_spawn_extents(Arena *arena, const Function *function);

// What the parent may run after one of the spawns and before it syncs; a spawn too, if it repeats.
InstructionList instructions_during(Arena *arena, const Function *function,
                                    const AddressSet *spawns);

// The same for one spawn.
InstructionList instructions_beside(Arena *arena, const Function *function,
                                    const Instruction *spawn);

bool contains_instruction(const InstructionList *list, const Instruction *instruction);

// Whether the child may still be running when the parent leaves the scope.
bool outlasts_scope(const SpawnExtent *extent, TokenRange scope);

// Whether that is so for a variable whose address is among the spawn's arguments.
bool outlasts_an_argument(const SpawnExtent *extent);

// Removes the syncs that no child can reach.
void prune_syncs(Arena *arena, Function *function);
