#include "ir/iterations.h"

Expression *value_at_iteration(Arena *arena, Expression *first, Expression *stride,
                               Expression *iteration)
{
    Expression *advance =
        make_binary(arena, OPERATOR_MULTIPLY, iteration, make_convert(arena, ulong_type, stride));
    if (first->type.kind == TYPE_POINTER)
        return make_offset(arena, first, advance);
    Expression *sum =
        make_binary(arena, OPERATOR_ADD, make_convert(arena, ulong_type, first), advance);
    return make_convert(arena, first->type, sum);
}

Expression *make_step(Arena *arena, Expression *counter, bool rises, Expression *distance)
{
    if (counter->type.kind != TYPE_POINTER)
        return make_binary(arena, rises ? OPERATOR_ADD : OPERATOR_SUBTRACT, counter,
                           make_convert(arena, counter->type, distance));
    distance = make_convert(arena, long_type, distance);
    return make_offset(arena, counter,
                       rises ? distance : make_unary(arena, OPERATOR_NEGATE, distance));
}

Expression *stepped(Arena *arena, Expression *variable, Expression *stride, Expression *steps)
{
    enum { MAX_SMALL_STRIDE = 1 << 16 }; // Times the size of a work-group, it fits in an int.
    bool is_small = stride->kind == EXPRESSION_INTEGER &&
                    stride->integer + MAX_SMALL_STRIDE <= UINT64_C(2) * MAX_SMALL_STRIDE;
    Type type = variable->type;
    if (!is_small || type.kind != TYPE_INTEGER || type.size < 4)
        return value_at_iteration(arena, variable, stride, steps);
    return make_binary(arena, OPERATOR_ADD, variable,
                       make_binary(arena, OPERATOR_MULTIPLY, make_convert(arena, type, steps),
                                   make_convert(arena, type, stride)));
}
