// Which loads the iterations of a cilk_for leave alone.
//
// In a race-free loop no iteration writes what another reads. So a load sees what was there before
// the loop, unless its own iteration has stored there first.
#include "analysis/aliases.h"
#include "analysis/calls.h"
#include "analysis/flow.h"
#include "ir/clone.h"
#include "ir/walk.h"
#include "lower/regions.h"
#include "opt/forward.h"
#include "target/loops/builder.h"

typedef struct {
    Definitions definitions;
    Instruction *parallel_for;
    Stores earlier;         // In the iteration.
    ExpressionList loads;   // Those that have been hoisted, in the body's terms.
    ExpressionList results; // The parameter for each.
} Hoisting;

Expression *hoist_to_arguments(Arena *arena, Instruction *parallel_for, Expression *load)
{
    Cloner cloner = bind_arguments(arena, parallel_for);
    LIST_PUSH(arena, parallel_for->arguments, clone_expression(&cloner, load));
    const Expression *address = load->operands[0];
    const char *name = address->kind == EXPRESSION_OBJECT ? address->object->name : load->member;
    return make_variable(arena, add_parameter(arena, parallel_for->callee, name, load->type));
}

static Expression *hoist_load(Expression *load, bool is_certain, void *context)
{
    Hoisting *pass = context;
    Arena *arena = pass->definitions.arena;
    Function *body = pass->parallel_for->callee;
    Expression *address = in_terms_of_parameters(&pass->definitions, load->operands[0]);
    if (!address || mentions_variable(address, body->parameters.items[0]) || load->is_volatile ||
        load->type.kind == TYPE_BYTES)
        return load;
    Expression *fixed = make_load_like(arena, load, address);
    if (may_alias_any(fixed, &pass->earlier))
        return load;
    FOR_EACH (known, pass->loads)
        if (same_expression(known, fixed))
            return pass->results.items[known_index];
    if (!is_certain && !is_surely_valid(fixed))
        return load;
    LIST_PUSH(arena, pass->loads, fixed);
    LIST_PUSH(arena, pass->results, hoist_to_arguments(arena, pass->parallel_for, fixed));
    return LIST_LAST(pass->results);
}

static bool is_on_every_path(const Function *function, const BlockFlow *flow, const Block *block)
{
    FOR_EACH (end, function->blocks)
        if (end->exit.kind == EXIT_RETURN && !dominates(flow, block, end))
            return false;
    return true;
}

// The last block from which control can come back to this one or before it; or none, as NULL.
static const Block *last_latch(const BlockFlow *flow, const Block *block)
{
    const Block *last = NULL;
    FOR_EACH (predecessor, flow[block->index].predecessors)
        if (predecessor->index >= (last ? last : block)->index)
            last = predecessor;
    return last;
}

// Their blocks may come after those that follow them. Returns whether they are sure not to stop.
static bool add_stores_of_cycles(Hoisting *pass, const BlockFlow *flow, const Block *head)
{
    bool goes_on = true;
    const Block *end = last_latch(flow, head);
    for (size_t index = head->index; end && index <= end->index; index++) {
        const Block *block = pass->parallel_for->callee->blocks.items[index];
        const Block *latch = last_latch(flow, block);
        end = latch && latch->index > end->index ? latch : end;
        FOR_EACH (instruction, block->instructions) {
            add_stores(&pass->definitions, instruction, &pass->earlier);
            goes_on &= !may_stop(instruction);
        }
    }
    return goes_on;
}

void hoist_loads(Arena *arena, Instruction *parallel_for)
{
    Function *body = parallel_for->callee;
    // Iterations that synchronise may read what others have written.
    if (body->effects & EFFECT_POLLS)
        return;
    Hoisting pass = {.definitions = find_definitions(arena, body), .parallel_for = parallel_for};
    const BlockFlow *flow = find_flow(arena, body);
    LoadRewriter rewriter = {arena, hoist_load, &pass};
    bool goes_on = true;
    FOR_EACH (block, body->blocks) {
        bool is_reached = is_on_every_path(body, flow, block);
        goes_on &= add_stores_of_cycles(&pass, flow, block);
        FOR_EACH (instruction, block->instructions) {
            rewrite_loads(rewriter, instruction, is_reached && goes_on);
            add_stores(&pass.definitions, instruction, &pass.earlier);
            goes_on &= !may_stop(instruction);
        }
        block->exit.value = rewrite_loads_in(rewriter, block->exit.value, is_reached && goes_on);
    }
    forward_values(arena, body);
}

bool can_repeat(Arena *arena, const Function *body)
{
    // Inner iterations may all update a variable of the body with atomics, so there must be only
    // one.
    if (body->effects & EFFECT_USES_ATOMICS && has_escaping_variable(body))
        return false;
    Stores stores = {0};
    add_stores_of(arena, body, &stores);
    const BlockFlow *flow = find_flow(arena, body);
    FOR_EACH (block, body->blocks) {
        // To repeat a loop would be right, but wasteful.
        if (last_latch(flow, block) || may_read_any(block, &stores))
            return false;
        FOR_EACH (instruction, block->instructions) {
            const Block *next = block->exit.kind == EXIT_JUMP ? block->exit.targets[0] : NULL;
            bool is_last = instruction == LIST_LAST(block->instructions) &&
                           (next ? next->instructions.count == 0 && next->exit.kind == EXIT_RETURN
                                 : block->exit.kind == EXIT_RETURN);
            if (instruction->kind == INSTRUCTION_PARALLEL_FOR
                    ? !is_last
                    : instruction->callee || has_effect(instruction))
                return false;
        }
    }
    return true;
}
