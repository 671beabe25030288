// Moves loads out of the serial loops in a loop kernel's code, such as that of `a[i]` out of a loop
// over `a[i][j]`. The device's compiler cannot: it has to assume that any store may change a
// pointer.
#include "analysis/aliases.h"
#include "analysis/calls.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/forward.h"
#include "target/loops/builder.h"

// Each needs a register for as long as the loop runs.
enum { MAX_MOVED_LOADS = 12 };
// Each costs a few walks of its function.
enum { MAX_LOOPS = 128 };

typedef struct {
    Builder before; // At the end of the preheader.
    Loop loop;
    Position position; // Of the code being rewritten.
    Expression *guard; // Whether the first iteration gets past the header; or NULL.
    Stores stores;
    ExpressionList loads, results;
} Motion;

static Expression *move_load(Expression *load, bool is_certain, void *context)
{
    Motion *pass = context;
    Arena *arena = pass->before.arena;
    Expression *address = find_invariant(&pass->loop, load->operands[0], pass->position);
    if (!address || load->is_volatile || load->type.kind == TYPE_BYTES)
        return load;
    Expression *fixed = make_load_like(arena, load, address);
    Expression *region =
        region_of(load) ? find_invariant(&pass->loop, region_of(load), pass->position) : NULL;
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
static bool is_always_reached(const Motion *pass, const BlockList *blocks, const Block *block)
{
    const Loop *loop = &pass->loop;
    FOR_EACH (other, *blocks)
        for (unsigned i = 0; i < successor_count(other); i++) {
            const Block *next = other->exit.targets[i];
            bool leaves = !is_in_loop(loop, next) && !(other == loop->header && pass->guard);
            if ((leaves || next == loop->header) && !dominates(loop->data->flow, block, other))
                return false;
        }
    return true;
}

static void move_from_blocks(Motion *pass, const BlockList *blocks)
{
    Arena *arena = pass->before.arena;
    LoadRewriter rewriter = {arena, move_load, pass};
    bool goes_on = true;
    FOR_EACH (block, *blocks) {
        // An inner loop's blocks may come after those that follow it.
        goes_on &= block == pass->loop.header ||
                   !(pass->loop.data->facts[block->index].effects & EFFECT_STOPS);
        bool is_reached = is_always_reached(pass, blocks, block);
        FOR_EACH (instruction, block->instructions) {
            pass->position = (Position){block, instruction_index};
            rewrite_loads(rewriter, instruction, is_reached && goes_on);
            goes_on &= !may_stop(instruction);
        }
        pass->position = exit_of(block);
        block->exit.value = rewrite_loads_in(rewriter, block->exit.value, is_reached && goes_on);
        if (block == pass->loop.header && block->instructions.count == 0)
            pass->guard = staying_condition(arena, pass->loop.data->flow, block, block);
    }
}

static void move_from_loop(Function *function, const DataFlow *data, const Block *header)
{
    Arena *arena = data->arena;
    Motion pass = {
        .before = {arena, function, find_preheader(data->flow, header), header->exit.location},
        .loop = {.data = data, .header = header, .may_trap = true}};
    BlockList blocks = {0};
    FOR_EACH (block, function->blocks)
        if (is_in_loop(&pass.loop, block))
            LIST_PUSH(arena, blocks, block);
    FOR_EACH (block, blocks)
        FOR_EACH (instruction, block->instructions) {
            const Expression *target = instruction->target;
            add_stores(&data->definitions, instruction, &pass.stores);
            // A view that was found before the loop may be read in it.
            if (target && is_in_view(target, &data->definitions))
                LIST_PUSH(arena, pass.stores, (Store){without_offset(target->operands[0]), target});
        }
    move_from_blocks(&pass, &blocks);
}

void hoist_from_serial_loops(Arena *arena, Function *function)
{
    // A loop that polls waits for what other iterations write.
    if (function->effects & EFFECT_POLLS)
        return;
    tidy_blocks(arena, function);
    DataFlow data = find_data_flow(arena, function);
    for (size_t index = function->blocks.count, loops = 0; index-- > 0 && loops < MAX_LOOPS;) {
        const Block *header = function->blocks.items[index];
        if (data.flow[index].loop == header && find_preheader(data.flow, header)) {
            move_from_loop(function, &data, header);
            data.definitions = find_definitions(arena, function);
            loops++;
        }
    }
    forward_values(arena, function);
}
