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
