#include "analysis/loops.h"

#include "analysis/calls.h"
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
        facts->reads_memory |= (effects_of(instruction) & EFFECT_READS_MEMORY) != 0;
        facts->calls |= instruction->kind != INSTRUCTION_ASSIGN;
        facts->writes |= targets_memory(instruction);
        visit_instruction(instruction, note_access, facts);
    }
    visit_exit(&block->exit, note_access, facts);
}

const Expression *find_loop_test(const BlockFlow *flow, const Block *header)
{
    const Exit *exit = &header->exit;
    if (exit->kind != EXIT_BRANCH || !loop_contains(flow, header, exit->targets[0]) ||
        loop_contains(flow, header, exit->targets[1]))
        return NULL;
    const Expression *test = exit->value;
    return test->kind == EXPRESSION_BINARY && is_ordering(test->operation) &&
                   test->operands[0]->kind == EXPRESSION_VARIABLE &&
                   test->operands[0]->type.kind == TYPE_INTEGER
               ? test
               : NULL;
}

bool ends_only_at_header(const BlockFlow *flow, const Block *header, const BlockList *blocks)
{
    FOR_EACH (block, *blocks) {
        if (block == header || !loop_contains(flow, header, block))
            continue;
        for (unsigned i = 0; i < successor_count(block); i++)
            if (!loop_contains(flow, header, block->exit.targets[i]))
                return false;
    }
    return true;
}

Block *find_way_in(const BlockFlow *flow, const Block *header)
{
    Block *entry = NULL;
    FOR_EACH (predecessor, flow[header->index].predecessors) {
        if (loop_contains(flow, header, predecessor))
            continue;
        if (entry || predecessor->exit.kind != EXIT_JUMP)
            return NULL;
        entry = predecessor;
    }
    return entry;
}

bool runs_in_each_iteration(const BlockFlow *flow, const Block *header, const Block *block)
{
    if (!loop_contains(flow, header, block))
        return false;
    FOR_EACH (latch, flow[header->index].predecessors)
        if (loop_contains(flow, header, latch) && !dominates(flow, block, latch))
            return false;
    return true;
}

const Expression *constant_step(const Instruction *instruction, Operator direction)
{
    const Expression *value =
        instruction->kind == INSTRUCTION_ASSIGN ? instruction->arguments.items[0] : NULL;
    bool steps = value && value->kind == EXPRESSION_BINARY && value->operation == direction &&
                 same_expression(value->operands[0], instruction->target) &&
                 value->operands[1]->kind == EXPRESSION_INTEGER;
    return steps ? value->operands[1] : NULL;
}

bool steps_by_one(const Instruction *instruction, Operator direction)
{
    const Expression *step = constant_step(instruction, direction);
    return step && is_integer_constant(step, 1);
}

static bool raises(const Instruction *instruction, const Expression *variable)
{
    const Expression *step = constant_step(instruction, OPERATOR_ADD);
    return step && (int64_t)step->integer > 0 && same_expression(instruction->target, variable);
}

static uint64_t bound_of(const BlockFlow *flow, const Block *header, const BlockList *body)
{
    const Expression *test = find_loop_test(flow, header);
    if (!test || test->operands[1]->kind != EXPRESSION_INTEGER ||
        (test->operation != OPERATOR_LESS && test->operation != OPERATOR_LESS_EQUAL))
        return 0;
    bool rises = false;
    FOR_EACH (block, *body)
        FOR_EACH (instruction, block->instructions) {
            if (target_variable(instruction) != test->operands[0]->variable)
                continue;
            if (!raises(instruction, test->operands[0]))
                return 0;
            rises |= runs_in_each_iteration(flow, header, block);
        }
    return rises ? test->operands[1]->integer + (test->operation == OPERATOR_LESS_EQUAL) : 0;
}

// A store or a call may change a variable whose address escapes.
static bool may_change_unseen(const Expression *value, const void *escapes)
{
    const Variable *variable = variable_of(value);
    return value->kind == EXPRESSION_LOAD || (variable && ((const bool *)escapes)[variable->index]);
}

static bool is_counted(const BlockFlow *flow, const Block *header, const BlockList *body,
                       const bool *escapes)
{
    const Expression *test = find_loop_test(flow, header);
    if (!test || find_in_expression(test, may_change_unseen, escapes) ||
        !ends_only_at_header(flow, header, body))
        return false;
    // An unsigned variable would wrap round, and never pass the last value of its type.
    bool is_strict = test->operation == OPERATOR_LESS || test->operation == OPERATOR_GREATER;
    if (!is_strict && !test->operands[0]->type.is_signed)
        return false;
    bool rises = test->operation == OPERATOR_LESS || test->operation == OPERATOR_LESS_EQUAL;
    unsigned steps = 0;
    FOR_EACH (block, *body)
        FOR_EACH (instruction, block->instructions) {
            const Variable *target = target_variable(instruction);
            if (!target || !mentions_variable(test, target))
                continue;
            if (mentions_variable(test->operands[1], target) ||
                !runs_in_each_iteration(flow, header, block) ||
                !steps_by_one(instruction, rises ? OPERATOR_ADD : OPERATOR_SUBTRACT))
                return false;
            steps++;
        }
    return steps == 1;
}

LoopFacts *find_loop_facts(Arena *arena, const Function *function, const BlockFlow *flow)
{
    LoopFacts *facts = NEW_ARRAY(arena, LoopFacts, function->blocks.count);
    BlockList *bodies = NEW_ARRAY(arena, BlockList, function->blocks.count);
    const bool *escapes = find_escaping_variables(arena, function);
    // An inner loop's blocks come after the header of the loop around it.
    for (size_t index = function->blocks.count; index-- > 0;) {
        Block *block = function->blocks.items[index], *loop = flow[index].loop;
        if (!loop)
            continue;
        add_block_to(&facts[loop->index], block);
        LIST_PUSH(arena, bodies[loop->index], block);
        if (loop != block)
            continue;
        facts[index].bound = bound_of(flow, block, &bodies[index]);
        facts[index].is_counted =
            !facts[index].has_inner_loop && is_counted(flow, block, &bodies[index], escapes);
        if (!flow[index].outer_loop)
            continue;
        LoopFacts *outer = &facts[flow[index].outer_loop->index];
        outer->size += facts[index].size;
        outer->reads_memory |= facts[index].reads_memory;
        outer->indexes_variables |= facts[index].indexes_variables;
        outer->writes |= facts[index].writes;
        outer->calls |= facts[index].calls;
        outer->has_inner_loop = true;
    }
    return facts;
}

static bool block_polls(const Block *block)
{
    FOR_EACH (instruction, block->instructions)
        if (effects_of(instruction) & EFFECT_POLLS)
            return true;
    return find_in_block(block, is_volatile_load, NULL);
}

// The variable of `i = i + constant`, or NULL.
static const Variable *stepped_variable(const Instruction *instruction)
{
    bool steps =
        constant_step(instruction, OPERATOR_ADD) || constant_step(instruction, OPERATOR_SUBTRACT);
    return steps && instruction->target->kind == EXPRESSION_VARIABLE ? instruction->target->variable
                                                                     : NULL;
}

static bool ends_by_comparing(const Function *function, const BlockFlow *flow, const Block *header,
                              const Variable *counter)
{
    FOR_EACH (block, function->blocks) {
        const Exit *exit = &block->exit;
        if (exit->kind == EXIT_BRANCH && runs_in_each_iteration(flow, header, block) &&
            loop_contains(flow, header, exit->targets[0]) !=
                loop_contains(flow, header, exit->targets[1]) &&
            exit->value->kind == EXPRESSION_BINARY && is_comparison(exit->value->operation) &&
            (variable_of(exit->value->operands[0]) == counter ||
             variable_of(exit->value->operands[1]) == counter))
            return true;
    }
    return false;
}

// A loop that counts its way to an end waits for nobody.
bool may_spin(const Function *function, const BlockFlow *flow, const Block *header)
{
    bool polls = false;
    FOR_EACH (block, function->blocks) {
        polls |= loop_contains(flow, header, block) && block_polls(block);
        FOR_EACH (instruction, block->instructions) {
            const Variable *counter = stepped_variable(instruction);
            if (counter && runs_in_each_iteration(flow, header, block) &&
                ends_by_comparing(function, flow, header, counter))
                return false;
        }
    }
    return polls;
}

bool is_light(const Function *body)
{
    FOR_EACH (block, body->blocks) {
        FOR_EACH (instruction, block->instructions)
            if (instruction->primitive || (instruction->callee && !finds_view(instruction)))
                return false;
        for (unsigned i = 0; i < successor_count(block); i++)
            if (block->exit.targets[i]->index <= block->index)
                return false;
    }
    return true;
}
