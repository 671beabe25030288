// Small changes around syncs.
#include "analysis/outstanding.h"
#include "ir/builder.h"
#include "ir/tidy.h"
#include "lower/passes.h"

// The next turn of the loop would overwrite the variable under the child.
static void sync_loop_locals_in(Arena *arena, Function *function)
{
    InstructionList hasty = {0};
    SpawnExtents extents = find_spawn_extents(arena, function);
    FOR_EACH (extent, extents)
        if (contains_instruction(&extent.during, extent.spawn) && outlasts_an_argument(&extent))
            LIST_PUSH(arena, hasty, extent.spawn);
    FOR_EACH (block, function->blocks) {
        InstructionList instructions = block->instructions;
        block->instructions = (InstructionList){0};
        FOR_EACH (instruction, instructions) {
            Builder builder = {arena, function, block, instruction->location};
            LIST_PUSH(arena, block->instructions, instruction);
            if (contains_instruction(&hasty, instruction))
                build_sync(&builder, SYNC_INSERTED, (TokenRange){0});
        }
    }
}

void sync_loop_locals(Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_on_device && function->spawns)
            sync_loop_locals_in(program->arena, function);
}

static bool is_followed_by_sync(const SpawnExtents *extents, const Instruction *spawn)
{
    FOR_EACH (extent, *extents)
        if (extent.spawn == spawn)
            return extent.during.count == 0;
    return false;
}

// An ordered result may not overtake earlier ones, and an abort has to find its siblings running.
static bool can_become_call(const Function *function, const Instruction *instruction)
{
    return instruction->kind == INSTRUCTION_SPAWN && !instruction->spawn->is_ordered &&
           !(function->effects & EFFECT_ABORTS);
}

static void call_last_spawns_in(Arena *arena, Function *function)
{
    SpawnExtents extents = find_spawn_extents(arena, function);
    FOR_EACH (block, function->blocks) {
        InstructionList instructions = block->instructions;
        Builder builder = {.arena = arena, .function = function, .block = block};
        block->instructions = (InstructionList){0};
        FOR_EACH (instruction, instructions) {
            LIST_PUSH(arena, block->instructions, instruction);
            // A branch on the way to the sync could still be a long loop, or a test of SYNCHED.
            bool is_direct =
                instruction_index + 1 < instructions.count || block->exit.kind == EXIT_JUMP;
            if (!can_become_call(function, instruction) || !is_direct ||
                !is_followed_by_sync(&extents, instruction))
                continue;
            const Spawn *spawn = instruction->spawn;
            instruction->kind = INSTRUCTION_CALL;
            instruction->spawn = NULL;
            instruction->target = spawn->result ? make_variable(arena, spawn->result) : NULL;
            build_copies(&builder, &spawn->delivery);
        }
    }
    prune_syncs(arena, function);
    tidy_blocks(arena, function);
}

void call_last_spawns(Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_on_device && function->spawns)
            call_last_spawns_in(program->arena, function);
}

static bool may_overlap(const Expression *a, const Expression *b)
{
    if (a->kind == EXPRESSION_LOAD || b->kind == EXPRESSION_LOAD)
        return a->kind == b->kind && same_type(a->type, b->type);
    return a->variable == b->variable;
}

// Otherwise `x += spawn f(); x += 1.0` would round differently whenever the child is late.
static void order_updates_in(Arena *arena, Function *function)
{
    InstructionList clashes = {0};
    SpawnExtents extents = find_spawn_extents(arena, function);
    FOR_EACH (extent, extents) {
        const Spawn *spawn = extent.spawn->spawn;
        const Expression *target = spawn->is_ordered ? LIST_LAST(spawn->delivery)->target : NULL;
        FOR_EACH (instruction, extent.during)
            if (target && instruction->target && may_overlap(target, instruction->target))
                LIST_PUSH(arena, clashes, instruction);
    }
    FOR_EACH (block, function->blocks) {
        InstructionList instructions = block->instructions;
        block->instructions = (InstructionList){0};
        FOR_EACH (instruction, instructions) {
            Builder builder = {arena, function, block, instruction->location};
            if (contains_instruction(&clashes, instruction))
                build_sync(&builder, SYNC_INSERTED, (TokenRange){0});
            LIST_PUSH(arena, block->instructions, instruction);
        }
    }
}

void order_updates(Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_on_device && function->spawns)
            order_updates_in(program->arena, function);
}
