#include "lower/polls.h"

#include "ir/walk.h"

// Sends the edges into the header from inside the loop, or those from outside it, to `target`.
static void redirect(const BlockFlow *flow, const Block *header, bool from_inside, Block *target)
{
    FOR_EACH (from, flow[header->index].predecessors)
        for (unsigned i = 0; i < successor_count(from); i++)
            if (from->exit.targets[i] == header && loop_contains(flow, header, from) == from_inside)
                from->exit.targets[i] = target;
}

BlockList detach_loops(Arena *arena, Function *function, const BlockFlow *flow,
                       const BlockList *headers)
{
    BlockList entrances = {0};
    FOR_EACH (header, *headers) {
        LIST_PUSH(arena, entrances, add_block(arena, function));
        redirect(flow, header, false, LIST_LAST(entrances));
    }
    return entrances;
}

static Expression *both(Arena *arena, Expression *first, Expression *second)
{
    return first ? make_binary(arena, OPERATOR_LOGICAL_AND, first, second) : second;
}

// Returns the block that begins a strip.
static Block *build_strips(Builder *builder, Block *header, Block *poll, const Strips *strips)
{
    Arena *arena = builder->arena;
    Expression *test = header->exit.value, *index = test->operands[0], *bound = test->operands[1];
    Type distance = integer_type(index->type.size, false);
    Block *strip = builder->block = new_block(builder);
    Expression *length = make_convert(arena, distance, strips->length);
    Expression *left = make_binary(arena, OPERATOR_SUBTRACT, make_convert(arena, distance, bound),
                                   make_convert(arena, distance, index));
    Expression *has_more = both(arena, strips->are_wanted, test);
    Expression *goes_on = both(arena, has_more, make_binary(arena, OPERATOR_GREATER, left, length));
    Expression *further =
        make_binary(arena, OPERATOR_ADD, index, make_convert(arena, index->type, length));
    Expression *stop = build_snapshot(builder, make_select(arena, goes_on, further, bound));
    build_jump(builder, header);

    builder->block = new_block(builder);
    build_branch(builder, has_more, poll, header->exit.targets[1]);
    header->exit.value = make_binary(arena, test->operation, index, stop);
    header->exit.targets[1] = builder->block;
    return strip;
}

Block *add_poll(Builder *builder, const BlockFlow *flow, Block *header, Block *poll,
                const Strips *strips)
{
    if (strips)
        return build_strips(builder, header, poll, strips);
    redirect(flow, header, true, poll);
    return header;
}

bool can_run_in_strips(const LoopFacts *facts, const Block *header)
{
    const Expression *test = header->exit.value;
    return facts->is_counted && !header->instructions.count &&
           (test->operation == OPERATOR_LESS || test->operation == OPERATOR_LESS_EQUAL) &&
           test->operands[0]->type.size >= 4;
}

Strips short_strips(Arena *arena)
{
    return (Strips){
        .length = make_primitive(arena, uint_type, primitive(PRIMITIVE_STRIP_LENGTH), NULL, 0)};
}

void build_yield(Builder *builder, PrimitiveName test, Block *resumption, Block *next)
{
    Block *yield = new_block(builder);
    build_branch(builder, build_primitive(builder, primitive(test), int_type, NO_ARGUMENTS), yield,
                 next);
    builder->block = yield;
    build_primitive(builder, primitive(PRIMITIVE_YIELD), void_type, NO_ARGUMENTS);
    build_jump(builder, resumption);
}
