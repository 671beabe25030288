// Moves loads out of the serial loops in a loop kernel's code, such as that of `a[i]` out of a loop
// over `a[i][j]`. The device's compiler cannot: it has to assume that any store may change a
// pointer.
#include "analysis/loops.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/forward.h"
#include "target/loops/aliases.h"
#include "target/loops/builder.h"

// Each needs a register for as long as the loop runs.
enum { MAX_MOVED_LOADS = 12 };
// Each costs a few walks of its function.
enum { MAX_LOOPS = 128 };

typedef struct {
    Builder before; // At the end of the loop's one way in.
    Definitions definitions;
    const BlockFlow *flow;
    const Block *header, *block; // The second is being rewritten.
    Expression *guard;           // Whether the first iteration gets past the header; or NULL.
    Stores stores;
    bool *varies;          // For each variable that there was, whether the loop may change it.
    Expression **values;   // Likewise: what it is set to, if that does not vary,
    const Block **origins; // and where.
    ExpressionList loads, results;
} Motion;

// NULL if the value varies.
static Expression *invariant_form(const Motion *pass, Expression *value)
{
    const Variable *variable = variable_of(value);
    if (variable && variable->index < pass->definitions.count && pass->varies[variable->index]) {
        const Block *origin = pass->origins[variable->index];
        return value->kind == EXPRESSION_VARIABLE && origin &&
                       dominates(pass->flow, origin, pass->block)
                   ? pass->values[variable->index]
                   : NULL;
    }
    if (value->kind == EXPRESSION_LOAD || value->height > 6 ||
        (value->kind == EXPRESSION_PRIMITIVE && value->primitive->kind != PRIMITIVE_PURE))
        return NULL;
    Expression *operands[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < value->operand_count; i++) {
        operands[i] = invariant_form(pass, value->operands[i]);
        if (!operands[i])
            return NULL;
    }
    value = remake_expression(pass->before.arena, value, operands);
    return value->height <= 8 ? value : NULL;
}

static Expression *move_load(Expression *load, bool is_certain, void *context)
{
    Motion *pass = context;
    Arena *arena = pass->before.arena;
    Expression *address = invariant_form(pass, load->operands[0]);
    if (!address || load->is_volatile || load->type.kind == TYPE_BYTES)
        return load;
    Expression *fixed = make_load_like(arena, load, address);
    Expression *region = region_of(load) ? invariant_form(pass, region_of(load)) : NULL;
    fixed = region && fixed->kind == EXPRESSION_LOAD ? make_load_in(arena, fixed, region, false)
                                                     : fixed;
    FOR_EACH (known, pass->loads)
        if (same_expression(known, fixed))
            return pass->results.items[known_index];
    if (!is_certain || pass->loads.count == MAX_MOVED_LOADS || may_alias_any(load, &pass->stores))
        return load;
    Expression *guarded =
        pass->guard ? make_select(arena, pass->guard, fixed, make_zero(arena, load->type)) : fixed;
    LIST_PUSH(arena, pass->loads, fixed);
    LIST_PUSH(arena, pass->results, build_snapshot(&pass->before, guarded));
    return LIST_LAST(pass->results);
}

// Whether an iteration that gets past the header's test gets to the block.
static bool is_always_reached(const Motion *pass, const Block *block)
{
    FOR_EACH (other, pass->before.function->blocks) {
        if (!loop_contains(pass->flow, pass->header, other))
            continue;
        bool ends = false;
        for (unsigned i = 0; i < successor_count(other); i++) {
            const Block *next = other->exit.targets[i];
            ends |= next == pass->header || (!loop_contains(pass->flow, pass->header, next) &&
                                             !(other == pass->header && pass->guard));
        }
        if (ends && !dominates(pass->flow, block, other))
            return false;
    }
    return true;
}

// Returns whether the loop is sure to go on after it.
static bool move_from_block(Motion *pass, Block *block, bool goes_on)
{
    LoadRewriter rewriter = {pass->before.arena, move_load, pass};
    bool is_certain = goes_on && is_always_reached(pass, block);
    pass->block = block;
    FOR_EACH (instruction, block->instructions) {
        rewrite_loads(rewriter, instruction, is_certain);
        goes_on &= !may_stop(instruction);
        is_certain &= goes_on;
        Expression *value =
            instruction->target ? sole_value(&pass->definitions, instruction->target) : NULL;
        value =
            value && value == instruction->arguments.items[0] ? invariant_form(pass, value) : NULL;
        if (value) {
            pass->values[instruction->target->variable->index] = value;
            pass->origins[instruction->target->variable->index] = block;
        }
    }
    Exit *exit = &block->exit;
    exit->value = rewrite_loads_in(rewriter, exit->value, is_certain);
    bool is_test = block == pass->header && block->instructions.count == 0 &&
                   exit->kind == EXIT_BRANCH &&
                   loop_contains(pass->flow, block, exit->targets[0]) &&
                   !loop_contains(pass->flow, block, exit->targets[1]);
    if (is_test)
        pass->guard = exit->value;
    return goes_on;
}

static void move_from_loop(Arena *arena, Function *function, const BlockFlow *flow,
                           const Block *header)
{
    size_t count = function->variables.count;
    Motion pass = {.before = {arena, function, find_way_in(flow, header), header->exit.location},
                   .definitions = find_definitions(arena, function),
                   .flow = flow,
                   .header = header,
                   .varies = find_escaping_variables(arena, function),
                   .values = NEW_ARRAY(arena, Expression *, count),
                   .origins = NEW_ARRAY(arena, const Block *, count)};
    BlockList blocks = {0};
    FOR_EACH (block, function->blocks)
        if (loop_contains(flow, header, block))
            LIST_PUSH(arena, blocks, block);
    FOR_EACH (block, blocks)
        FOR_EACH (instruction, block->instructions) {
            const Expression *target = instruction->target;
            add_stores(&pass.definitions, instruction, &pass.stores);
            // A view that was found before the loop may be read in it.
            if (targets_memory(instruction) &&
                leads_to_view(&pass.definitions, target->operands[0]))
                LIST_PUSH(arena, pass.stores, (Store){without_offset(target->operands[0]), target});
            if (target_variable(instruction))
                pass.varies[target->variable->index] = true;
        }
    bool goes_on = true;
    FOR_EACH (block, blocks)
        goes_on = move_from_block(&pass, block, goes_on);
}

void hoist_from_serial_loops(Arena *arena, Function *function)
{
    // A loop that polls waits for what other iterations write.
    if (function->effects & EFFECT_POLLS)
        return;
    tidy_blocks(arena, function);
    const BlockFlow *flow = find_flow(arena, function);
    for (size_t index = function->blocks.count, loops = 0; index-- > 0 && loops < MAX_LOOPS;) {
        const Block *header = function->blocks.items[index];
        if (flow[index].loop == header && find_way_in(flow, header)) {
            move_from_loop(arena, function, flow, header);
            loops++;
        }
    }
    forward_values(arena, function);
}
