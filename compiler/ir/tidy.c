#include "ir/tidy.h"

#include "ir/walk.h"

static bool only_jumps(const Block *block)
{
    return block->instructions.count == 0 && block->exit.kind == EXIT_JUMP &&
           block->exit.targets[0];
}

static Block *final_target(const Function *function, Block *target)
{
    // The bound ends the search in `for (;;);`.
    for (size_t steps = 0; only_jumps(target) && steps < function->blocks.count; steps++)
        target = target->exit.targets[0];
    return target;
}

static void fold_branch(Exit *exit)
{
    if (exit->kind != EXIT_BRANCH)
        return;
    if (exit->value->kind == EXPRESSION_INTEGER || exit->targets[0] == exit->targets[1]) {
        Block *target = exit->targets[is_integer_constant(exit->value, 0)];
        *exit = (Exit){.kind = EXIT_JUMP, .location = exit->location, .targets = {target}};
    }
}

static void shorten_jumps(Function *function)
{
    FOR_EACH (block, function->blocks)
        fold_branch(&block->exit);
    FOR_EACH (block, function->blocks) {
        // A suspension keeps blocks of its own, which restore its frame.
        if (block->exit.kind == EXIT_SUSPEND)
            continue;
        for (size_t i = 0; i < COUNT_OF(block->exit.targets) && block->exit.targets[i]; i++)
            block->exit.targets[i] = final_target(function, block->exit.targets[i]);
        fold_branch(&block->exit);
    }
}

// The search keeps its own stack, since a long function is a deep graph.
void order_blocks(Arena *arena, Function *function)
{
    size_t count = function->blocks.count, depth = 0, finished = 0;
    unsigned *visits = NEW_ARRAY(arena, unsigned, count);
    Block **stack = NEW_ARRAY(arena, Block *, count);
    Block **postorder = NEW_ARRAY(arena, Block *, count);
    stack[depth++] = function->blocks.items[0];
    visits[stack[0]->index] = 1;
    while (depth) {
        Block *block = stack[depth - 1];
        unsigned done = visits[block->index]++ - 1, total = successor_count(block);
        if (done == total) {
            postorder[finished++] = stack[--depth];
            continue;
        }
        Block *next = block->exit.targets[total - 1 - done];
        if (!visits[next->index]) {
            visits[next->index] = 1;
            stack[depth++] = next;
        }
    }
    function->blocks.count = finished;
    for (size_t i = 0; i < finished; i++) {
        function->blocks.items[i] = postorder[finished - 1 - i];
        function->blocks.items[i]->index = i;
    }
}

static void join_straight_lines(Arena *arena, Function *function)
{
    unsigned *arrivals = NEW_ARRAY(arena, unsigned, function->blocks.count);
    arrivals[0] = 1;
    FOR_EACH (block, function->blocks)
        for (unsigned i = 0; i < successor_count(block); i++)
            arrivals[block->exit.targets[i]->index]++;
    FOR_EACH (block, function->blocks)
        while (block->exit.kind == EXIT_JUMP && arrivals[block->exit.targets[0]->index] == 1) {
            Block *next = block->exit.targets[0];
            FOR_EACH (instruction, next->instructions)
                LIST_PUSH(arena, block->instructions, instruction);
            block->exit = next->exit;
            next->exit = (Exit){0};
        }
}

void tidy_blocks(Arena *arena, Function *function)
{
    if (function->blocks.count == 0)
        return;
    shorten_jumps(function);
    order_blocks(arena, function);
    join_straight_lines(arena, function);
    order_blocks(arena, function);
}
