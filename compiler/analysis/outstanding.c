#include "analysis/outstanding.h"

#include "ir/walk.h"
#include "support/address_set.h"

// The number of instructions from `start` to the next sync, or else to the end of the block.
static size_t run_length(const Block *block, size_t start)
{
    size_t end = start;
    while (end < block->instructions.count &&
           block->instructions.items[end]->kind != INSTRUCTION_SYNC)
        end++;
    return end - start;
}

// A block as a child sees it that is outstanding when the block starts.
typedef struct {
    size_t length; // As `run_length` gives it.
    bool spawns;   // Within that.
    const Block *reached_from;
} Stretch;

typedef struct {
    Arena *arena;
    Stretch *stretches; // For each block by index.
    BlockList reached;
} Search;

static Search start_search(Arena *arena, const Function *function)
{
    Search search = {arena, NEW_ARRAY(arena, Stretch, function->blocks.count), {0}};
    FOR_EACH (block, function->blocks) {
        Stretch *stretch = &search.stretches[block->index];
        stretch->length = run_length(block, 0);
        for (size_t i = 0; i < stretch->length; i++)
            stretch->spawns |= block->instructions.items[i]->kind == INSTRUCTION_SPAWN;
    }
    return search;
}

static void reach_successors(Search *search, const Block *block, const Block *home)
{
    for (unsigned i = 0; i < successor_count(block); i++) {
        Block *next = block->exit.targets[i];
        if (search->stretches[next->index].reached_from != home)
            LIST_PUSH(search->arena, search->reached, next);
        search->stretches[next->index].reached_from = home;
    }
}

// Lists the blocks that can start after `home` has ended and before any sync.
static void search_from(Search *search, const Block *home)
{
    search->reached.count = 0;
    reach_successors(search, home, home);
    FOR_EACH (block, search->reached)
        if (search->stretches[block->index].length == block->instructions.count)
            reach_successors(search, block, home);
}

// What all the spawns have in common that follow the block's last sync.
static SpawnExtent extent_past_end(Search *search, const Block *home)
{
    SpawnExtent extent = {.block = home, .is_last = true};
    search_from(search, home);
    FOR_EACH (block, search->reached) {
        Stretch stretch = search->stretches[block->index];
        if (stretch.length < block->instructions.count)
            LIST_PUSH(search->arena, extent.syncs, block->instructions.items[stretch.length]);
        else
            extent.repeats |= block == home;
        extent.is_last &= stretch.length == 0;
        extent.has_sibling |= stretch.spawns;
    }
    return extent;
}

// Adds the extents of the spawns from `start` to the next sync, and returns where that is.
static size_t add_extents(Search *search, const Block *block, size_t start, SpawnExtents *extents)
{
    Instruction **items = block->instructions.items;
    size_t end = start + run_length(block, start), spawns = 0;
    for (size_t i = start; i < end; i++)
        spawns += items[i]->kind == INSTRUCTION_SPAWN;
    if (spawns == 0)
        return end;
    SpawnExtent common = {.block = block, .is_last = true};
    if (end == block->instructions.count)
        common = extent_past_end(search, block);
    else
        LIST_PUSH(search->arena, common.syncs, items[end]);
    common.has_sibling |= spawns > 1;
    for (size_t i = start; i < end; i++) {
        SpawnExtent extent = common;
        extent.spawn = items[i];
        extent.is_last &= i + 1 == end;
        if (items[i]->kind == INSTRUCTION_SPAWN)
            LIST_PUSH(search->arena, *extents, extent);
    }
    return end;
}

static size_t position_of(const SpawnExtent *extent)
{
    size_t position = 0;
    while (extent->block->instructions.items[position] != extent->spawn)
        position++;
    return position;
}

SpawnExtents find_spawn_extents(Arena *arena, const Function *function)
{
    SpawnExtents extents = {0};
    Search search = start_search(arena, function);
    FOR_EACH (block, function->blocks)
        for (size_t start = 0; start < block->instructions.count; start++)
            start = add_extents(&search, block, start, &extents);
    // An elder sibling may come from another block.
    for (size_t i = 0; i < extents.count; i++) {
        SpawnExtent *extent = &extents.items[i];
        Stretch stretch = search.stretches[extent->block->index];
        if (!extent->has_sibling && stretch.reached_from)
            extent->has_sibling = position_of(extent) < stretch.length;
    }
    return extents;
}

InstructionList instructions_during(Arena *arena, const Function *function,
                                    const SpawnExtent *extent)
{
    InstructionList during = {0};
    const Block *home = extent->block;
    size_t start = position_of(extent) + 1, end = start + run_length(home, start);
    for (size_t i = start; i < end; i++)
        LIST_PUSH(arena, during, home->instructions.items[i]);
    if (end < home->instructions.count)
        return during;
    Search search = start_search(arena, function);
    search_from(&search, home);
    FOR_EACH (block, search.reached)
        for (size_t i = 0; i < search.stretches[block->index].length; i++)
            LIST_PUSH(arena, during, block->instructions.items[i]);
    return during;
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

void prune_syncs(Arena *arena, Function *function)
{
    SpawnExtents extents = find_spawn_extents(arena, function);
    AddressSet needed = {0};
    FOR_EACH (extent, extents)
        FOR_EACH (sync, extent.syncs)
            address_set_add(arena, &needed, sync);
    FOR_EACH (block, function->blocks) {
        size_t kept = 0;
        FOR_EACH (instruction, block->instructions)
            if (instruction->kind != INSTRUCTION_SYNC || address_set_has(&needed, instruction))
                block->instructions.items[kept++] = instruction;
        block->instructions.count = kept;
    }
}
