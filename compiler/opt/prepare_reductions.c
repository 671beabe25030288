// Gives the usual spellings of a reduction the one form that later passes look for.
#include "analysis/flow.h"
#include "analysis/liveness.h"
#include "analysis/reductions.h"
#include "ir/builder.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/passes.h"

static bool sets_integer(const Instruction *instruction)
{
    return instruction->kind == INSTRUCTION_ASSIGN &&
           instruction->target->kind == EXPRESSION_VARIABLE &&
           instruction->target->type.kind == TYPE_INTEGER;
}

// The one assignment of a variable that the block makes on its way to `next`, or NULL.
static const Instruction *only_assignment(const Block *block, const Block *next)
{
    if (block->instructions.count != 1 || block->exit.kind != EXIT_JUMP ||
        block->exit.targets[0] != next)
        return NULL;
    return sets_integer(block->instructions.items[0]) ? block->instructions.items[0] : NULL;
}

static void select_extreme_at(Arena *arena, Function *function, Block *block)
{
    Exit exit = block->exit;
    const Instruction *assignment =
        exit.kind == EXIT_BRANCH ? only_assignment(exit.targets[0], exit.targets[1]) : NULL;
    if (!assignment)
        return;
    Expression *select =
        make_select(arena, exit.value, assignment->arguments.items[0], assignment->target);
    if (select->kind != EXPRESSION_SELECT ||
        !(selects_extreme(select, REDUCE_MAX) || selects_extreme(select, REDUCE_MIN)))
        return;
    Builder builder = {arena, function, block, assignment->location};
    build_assign(&builder, assignment->target, select);
    build_jump(&builder, exit.targets[1]);
}

static bool is_used_from(const Block *block, size_t position, const Variable *variable)
{
    for (; position < block->instructions.count; position++)
        if (instruction_mentions(block->instructions.items[position], variable))
            return true;
    return mentions_variable(block->exit.value, variable);
}

// In `best = -1; if (is_leaf) return value;`, the first is no term of what the second returns.
static void sink_constants(Arena *arena, Function *function)
{
    enum { MAX_BLOCK_LENGTH = 64 };
    const BlockFlow *flow = find_flow(arena, function);
    Liveness liveness = find_liveness(arena, function);
    FOR_EACH (block, function->blocks) {
        InstructionList instructions = block->instructions, kept = {0};
        if (block->exit.kind != EXIT_BRANCH || instructions.count > MAX_BLOCK_LENGTH)
            continue;
        FOR_EACH (instruction, instructions) {
            const Variable *variable =
                sets_integer(instruction) ? instruction->target->variable : NULL;
            Block *const *arms = block->exit.targets, *user = NULL;
            for (int i = 0; variable && i < 2; i++)
                if (!may_be_read(&liveness, arms[!i], variable))
                    user = arms[i];
            if (!user || instruction->arguments.items[0]->kind != EXPRESSION_INTEGER ||
                flow[user->index].predecessors.count != 1 || user->index == 0 ||
                is_used_from(block, instruction_index + 1, variable)) {
                LIST_PUSH(arena, kept, instruction);
            } else if (may_be_read(&liveness, user, variable)) {
                InstructionList rest = user->instructions;
                user->instructions = (InstructionList){0};
                LIST_PUSH(arena, user->instructions, instruction);
                FOR_EACH (later, rest)
                    LIST_PUSH(arena, user->instructions, later);
            }
        }
        block->instructions = kept;
    }
}

void prepare_reductions(Program *program)
{
    FOR_EACH (function, program->functions) {
        if (!function->is_on_device || !function->spawns || function->effects & EFFECT_POLLS)
            continue;
        FOR_EACH (block, function->blocks)
            select_extreme_at(program->arena, function, block);
        tidy_blocks(program->arena, function);
        if (function->is_recursive)
            sink_constants(program->arena, function);
    }
}
