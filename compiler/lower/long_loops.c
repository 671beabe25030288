#include "lower/long_loops.h"

#include "ir/tidy.h"
#include "ir/walk.h"
#include "lower/machines.h"
#include "lower/polls.h"

// A machine may yield as it starts. The primitives ask whether to yield, or to stop.
static bool looks_at_time(const Instruction *instruction)
{
    static const PrimitiveName polls[] = {PRIMITIVE_SLICE_IS_OVER, PRIMITIVE_BURST_IS_OVER,
                                          PRIMITIVE_TURN_IS_OVER, PRIMITIVE_COUNT_POLL};
    for (size_t i = 0; i < COUNT_OF(polls); i++)
        if (instruction->primitive == primitive(polls[i]))
            return true;
    return instruction->callee
               ? may_suspend(instruction)
               : instruction->primitive && instruction->primitive->effects & EFFECT_MEETS;
}

// Whether it takes the variable that the header tests nearer to a small constant.
static bool shortens(const LongLoops *loops, const Block *header, const Instruction *instruction)
{
    const LoopFacts *facts = &loops->facts[header->index];
    if (!facts->bound || facts->bound > MAX_SHORT_BOUND || facts->has_inner_loop || facts->calls ||
        instruction->kind != INSTRUCTION_ASSIGN ||
        !same_expression(instruction->target, header->exit.value->operands[0]))
        return false;
    const Expression *value = instruction->arguments.items[0];
    return value->kind == EXPRESSION_BINARY && value->operation == OPERATOR_ADD &&
           same_expression(value->operands[0], instruction->target) &&
           value->operands[1]->kind == EXPRESSION_INTEGER &&
           (int64_t)value->operands[1]->integer > 0;
}

static void note_strip_length(const Expression *expression, void *is_found)
{
    *(bool *)is_found |= expression->kind == EXPRESSION_PRIMITIVE &&
                         expression->primitive == primitive(PRIMITIVE_STRIP_LENGTH);
}

static bool begins_strip(const Block *block)
{
    bool is_found = false;
    if (block->exit.kind == EXIT_JUMP && block->instructions.count)
        visit_instruction(LIST_LAST(block->instructions), note_strip_length, &is_found);
    return is_found;
}

static BlockList find_headers(Arena *arena, const Function *function, const LongLoops *loops)
{
    bool *is_harmless = NEW_ARRAY(arena, bool, function->blocks.count);
    FOR_EACH (block, function->blocks) {
        if (begins_strip(block))
            is_harmless[block->exit.targets[0]->index] = true;
        const Block *header = loops->flow[block->index].loop;
        FOR_EACH (instruction, block->instructions)
            if (header && !is_harmless[header->index] &&
                (looks_at_time(instruction) || shortens(loops, header, instruction)))
                is_harmless[header->index] = runs_in_each_iteration(loops->flow, header, block);
    }
    BlockList headers = {0};
    FOR_EACH (block, function->blocks)
        if (loops->flow[block->index].loop == block && !is_harmless[block->index])
            LIST_PUSH(arena, headers, block);
    return headers;
}

// In reverse postorder every cycle has an edge that leads back.
static BlockList split_returning_edges(Arena *arena, Function *function, const BlockFlow *flow)
{
    BlockList returns = {0};
    for (size_t index = 0, count = function->blocks.count; index < count; index++) {
        Block *from = function->blocks.items[index];
        for (unsigned i = 0; i < successor_count(from); i++) {
            Block *to = from->exit.targets[i];
            if (to->index > index || dominates(flow, to, from))
                continue;
            Builder builder = {arena, function, add_block(arena, function), from->exit.location};
            LIST_PUSH(arena, returns, from->exit.targets[i] = builder.block);
            build_jump(&builder, to);
        }
    }
    return returns;
}

LongLoops find_long_loops(Arena *arena, Function *function)
{
    // The function itself may start with a loop.
    prepend_entry_block(arena, function);
    order_blocks(arena, function);
    LongLoops loops = {.flow = find_flow(arena, function)};
    loops.returns = split_returning_edges(arena, function, loops.flow);
    if (loops.returns.count) {
        order_blocks(arena, function);
        loops.flow = find_flow(arena, function);
    }
    loops.facts = find_loop_facts(arena, function, loops.flow);
    loops.headers = find_headers(arena, function, &loops);
    return loops;
}

bool suits_strips(const LongLoops *loops, const Block *header)
{
    const LoopFacts *facts = &loops->facts[header->index];
    return !facts->calls && can_run_in_strips(facts, header);
}
