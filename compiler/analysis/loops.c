#include "analysis/loops.h"

#include "ir/walk.h"

static void note_access(const Expression *expression, void *context)
{
    LoopFacts *facts = context;
    facts->reads_memory |= expression->kind == EXPRESSION_LOAD;
    facts->indexes_variables |=
        expression->kind == EXPRESSION_PART && expression->operands[0]->kind != EXPRESSION_INTEGER;
}

static void add_block_to(LoopFacts *facts, const Block *block)
{
    facts->size += block->instructions.count + 1;
    FOR_EACH (instruction, block->instructions) {
        unsigned effects = instruction->callee      ? instruction->callee->effects
                           : instruction->primitive ? instruction->primitive->effects
                                                    : 0;
        facts->reads_memory |= (effects & EFFECT_READS_MEMORY) != 0;
        visit_instruction(instruction, note_access, facts);
    }
    visit_exit(&block->exit, note_access, facts);
}

static uint64_t bound_of(const BlockFlow *flow, const Block *header)
{
    const Expression *test = header->exit.value;
    if (header->exit.kind != EXIT_BRANCH || loop_contains(flow, header, header->exit.targets[1]) ||
        test->kind != EXPRESSION_BINARY || test->operands[0]->kind != EXPRESSION_VARIABLE ||
        test->operands[1]->kind != EXPRESSION_INTEGER)
        return 0;
    uint64_t limit = test->operands[1]->integer;
    return test->operation == OPERATOR_LESS         ? limit
           : test->operation == OPERATOR_LESS_EQUAL ? limit + 1
                                                    : 0;
}

LoopFacts *find_loop_facts(Arena *arena, const Function *function, const BlockFlow *flow)
{
    LoopFacts *facts = NEW_ARRAY(arena, LoopFacts, function->blocks.count);
    // An inner loop's blocks come after the header of the loop around it.
    for (size_t index = function->blocks.count; index-- > 0;) {
        const Block *block = function->blocks.items[index], *loop = flow[index].loop;
        if (loop)
            add_block_to(&facts[loop->index], block);
        if (loop != block)
            continue;
        facts[index].bound = bound_of(flow, block);
        if (!flow[index].outer_loop)
            continue;
        LoopFacts *outer = &facts[flow[index].outer_loop->index];
        outer->size += facts[index].size;
        outer->reads_memory |= facts[index].reads_memory;
        outer->indexes_variables |= facts[index].indexes_variables;
        outer->has_inner_loop = true;
    }
    return facts;
}
