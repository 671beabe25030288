#include "analysis/outstanding.h"

#include "ir/walk.h"

// Returns whether the end of the block was reached without a sync.
static bool scan_block(Arena *arena, SpawnExtent *extent, const Block *block, size_t start)
{
    for (size_t i = start; i < block->instructions.count; i++) {
        Instruction *instruction = block->instructions.items[i];
        if (instruction->kind == INSTRUCTION_SYNC) {
            LIST_PUSH(arena, extent->syncs, instruction);
            return false;
        }
        LIST_PUSH(arena, extent->during, instruction);
    }
    return true;
}

static SpawnExtent find_extent(Arena *arena, Block *home, size_t position, const void **visitor)
{
    SpawnExtent extent = {.spawn = home->instructions.items[position]};
    BlockList passed = {0};
    if (scan_block(arena, &extent, home, position + 1))
        LIST_PUSH(arena, passed, home);
    FOR_EACH (block, passed)
        for (unsigned i = 0; i < successor_count(block); i++) {
            Block *next = block->exit.targets[i];
            if (visitor[next->index] == extent.spawn)
                continue;
            visitor[next->index] = extent.spawn;
            if (scan_block(arena, &extent, next, 0))
                LIST_PUSH(arena, passed, next);
        }
    return extent;
}

SpawnExtents find_spawn_extents(Arena *arena, const Function *function)
{
    SpawnExtents extents = {0};
    const void **visitor = NEW_ARRAY(arena, const void *, function->blocks.count);
    FOR_EACH (block, function->blocks)
        FOR_EACH (instruction, block->instructions)
            if (instruction->kind == INSTRUCTION_SPAWN)
                LIST_PUSH(arena, extents, find_extent(arena, block, instruction_index, visitor));
    return extents;
}

bool contains_instruction(const InstructionList *list, const Instruction *instruction)
{
    FOR_EACH (member, *list)
        if (member == instruction)
            return true;
    return false;
}

bool outlasts_scope(const SpawnExtent *extent, TokenRange scope)
{
    FOR_EACH (sync, extent->syncs)
        if (sync->sync_kind != SYNC_INSERTED &&
            (sync->sync_tokens.last < scope.first || sync->sync_tokens.last > scope.last))
            return true;
    return false;
}

static bool points_at_shorter_life(const SpawnExtent *extent, const Expression *value)
{
    if (value->kind == EXPRESSION_ADDRESS)
        return value->variable->scope.last && outlasts_scope(extent, value->variable->scope);
    for (unsigned i = 0; value->kind != EXPRESSION_LOAD && i < value->operand_count; i++)
        if (points_at_shorter_life(extent, value->operands[i]))
            return true;
    return false;
}

bool outlasts_an_argument(const SpawnExtent *extent)
{
    FOR_EACH (argument, extent->spawn->arguments)
        if (points_at_shorter_life(extent, argument))
            return true;
    return false;
}

static bool ends_some_extent(const SpawnExtents *extents, const Instruction *sync)
{
    FOR_EACH (extent, *extents)
        if (contains_instruction(&extent.syncs, sync))
            return true;
    return false;
}

void prune_syncs(Arena *arena, Function *function)
{
    SpawnExtents extents = find_spawn_extents(arena, function);
    FOR_EACH (block, function->blocks) {
        size_t kept = 0;
        FOR_EACH (instruction, block->instructions)
            if (instruction->kind != INSTRUCTION_SYNC || ends_some_extent(&extents, instruction))
                block->instructions.items[kept++] = instruction;
        block->instructions.count = kept;
    }
}
