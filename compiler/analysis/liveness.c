#include "analysis/liveness.h"

#include "ir/walk.h"

#include <string.h>

bool set_contains(const uint64_t *set, const Variable *variable)
{
    return set[variable->index / 64] >> variable->index % 64 & 1;
}

static void set_liveness(VariableSet live, const Variable *variable, bool is_live)
{
    if (variable && set_contains(live, variable) != is_live)
        live[variable->index / 64] ^= UINT64_C(1) << variable->index % 64;
}

static void note_read(const Expression *expression, void *live)
{
    set_liveness(live, variable_of(expression), true);
}

void step_back(VariableSet live, const Instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_SPAWN) {
        visit_instruction(instruction, note_read, live);
        return;
    }
    if (instruction->kind == INSTRUCTION_TAKE_RECEIPT) {
        set_liveness(live, instruction->spawn->result, false);
        FOR_EACH (variable, instruction->spawn->captured)
            set_liveness(live, variable, false);
    }
    const Expression *target = instruction->target;
    if (target && target->kind == EXPRESSION_VARIABLE)
        set_liveness(live, target->variable, false);
    else if (target)
        visit_expression(target->operands[0], note_read, live);
    FOR_EACH (argument, instruction->arguments)
        visit_expression(argument, note_read, live);
}

static void find_live_before_exit(const Liveness *liveness, const Block *block, VariableSet live)
{
    memset(live, 0, liveness->words * sizeof *live);
    for (unsigned i = 0; i < successor_count(block); i++)
        for (size_t word = 0; word < liveness->words; word++)
            live[word] |= liveness->at_start[block->exit.targets[i]->index][word];
    visit_exit(&block->exit, note_read, live);
}

VariableSet live_before_exit(const Liveness *liveness, const Block *block)
{
    VariableSet live = NEW_ARRAY(liveness->arena, uint64_t, liveness->words);
    find_live_before_exit(liveness, block, live);
    return live;
}

Liveness find_liveness(Arena *arena, const Function *function)
{
    Liveness liveness = {arena, function->variables.count / 64 + 1,
                         NEW_ARRAY(arena, VariableSet, function->blocks.count)};
    FOR_EACH (block, function->blocks)
        liveness.at_start[block->index] = NEW_ARRAY(arena, uint64_t, liveness.words);
    VariableSet live = NEW_ARRAY(arena, uint64_t, liveness.words);
    size_t bytes = liveness.words * sizeof *live;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t index = function->blocks.count; index-- > 0;) {
            const Block *block = function->blocks.items[index];
            find_live_before_exit(&liveness, block, live);
            for (size_t i = block->instructions.count; i-- > 0;)
                step_back(live, block->instructions.items[i]);
            changed |= memcmp(live, liveness.at_start[index], bytes) != 0;
            memcpy(liveness.at_start[index], live, bytes);
        }
    }
    return liveness;
}
