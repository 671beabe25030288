#include "place/stale_copies.h"

#include "analysis/calls.h"
#include "analysis/outstanding.h"
#include "ir/walk.h"

enum { SYNCHRONISES = EFFECT_LOCKS | EFFECT_USES_ATOMICS };

// `copied` is a variable, or a load from one that an enclosing statement shares.
static bool may_change(const Instruction *instruction, const Expression *copied)
{
    if (copied->kind == EXPRESSION_LOAD)
        return instruction->target && same_expression(instruction->target, copied);
    FOR_EACH (argument, instruction->arguments)
        if (argument->kind == EXPRESSION_ADDRESS && argument->variable == copied->variable)
            return true;
    return target_variable(instruction) == copied->variable;
}

const char *find_stale_copy(Arena *arena, const Function *parent, const SpawnExtent *extent)
{
    const Instruction *spawn = extent->spawn;
    if (spawn->callee->kind != FUNCTION_BLOCK || !(spawn->callee->effects & SYNCHRONISES))
        return NULL;
    InstructionList during = instructions_beside(arena, parent, spawn);
    bool synchronises = false;
    FOR_EACH (instruction, during)
        synchronises |=
            instruction->kind != INSTRUCTION_SPAWN && effects_of(instruction) & SYNCHRONISES;
    FOR_EACH (capture, spawn->callee->captures) {
        const Expression *copied = spawn->arguments.items[capture_index];
        // In the next iteration of a loop, one of its locals is another variable.
        bool lasts =
            copied->kind == EXPRESSION_LOAD ||
            (copied->kind == EXPRESSION_VARIABLE && copied->variable->name &&
             !(copied->variable->scope.last && outlasts_scope(extent, copied->variable->scope)));
        FOR_EACH (instruction, during)
            if (synchronises && !capture.by_address && lasts && may_change(instruction, copied))
                return capture.name;
    }
    return NULL;
}

static bool spawns_synchronising_block(const Function *function)
{
    FOR_EACH (callee, function->callees)
        if (callee->kind == FUNCTION_BLOCK && callee->effects & SYNCHRONISES)
            return true;
    return false;
}

void check_for_stale_copies(Program *program)
{
    Arena *arena = program->arena;
    bool has_found = false;
    FOR_EACH (function, program->functions) {
        if (!can_run_on_device(function) || !spawns_synchronising_block(function))
            continue;
        SpawnExtents extents = find_spawn_extents(arena, function);
        FOR_EACH (extent, extents) {
            const Function *child = extent.spawn->callee;
            const char *name = find_stale_copy(arena, function, &extent);
            has_found |= name != NULL;
            if (name)
                function->obstacle = (Obstacle){
                    .reason = arena_format(
                        arena, "this block would read a copy of '%s' while its parent changes it",
                        name),
                    .location = child->location};
        }
    }
    if (has_found)
        analyse_calls(program);
}
