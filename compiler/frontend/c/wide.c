// 128-bit integers are runs of bytes, on which the device library computes.
#include "frontend/lifter.h"

static Expression *flag(Body *body, bool value)
{
    return make_integer(body->arena, int_type, value);
}

Value convert_wide(Body *body, Value value, const CType *type)
{
    Builder *builder = &body->builder;
    if (value.type->kind == type->kind)
        return (Value){type, value.expression};
    const CType *other = type->kind == C_WIDE ? value.type : type;
    if (other->ir.kind != TYPE_INTEGER) {
        keep_on_host(body, "a device converts a 128-bit integer only to and from other integers");
        return unknown_value(body, type);
    }
    if (type->kind == C_WIDE)
        return (Value){type, call_library(body, "widen",
                                          ARGUMENTS(builder, value.expression,
                                                    flag(body, other->ir.is_signed)))};
    Expression *narrow = call_library(body, type->kind == C_BOOL ? "wide_truth" : "wide_low",
                                      ARGUMENTS(builder, value.expression));
    return (Value){type, make_convert(body->arena, type->ir, narrow)};
}

Value narrow_index(Body *body, Value value)
{
    return value.type->kind == C_WIDE
               ? convert_wide(body, value, number_type(body->arena, long_type))
               : value;
}

Value apply_wide_unary(Body *body, Operator operation, Value operand)
{
    return (Value){operand.type,
                   call_library(body,
                                operation == OPERATOR_NEGATE ? "wide_negate" : "wide_complement",
                                ARGUMENTS(&body->builder, operand.expression))};
}

// A shift's count is narrow by now.
Value combine_wide(Body *body, Operator operation, Value left, Value right)
{
    static const char *const names[OPERATOR_LOGICAL_OR + 1] = {
        [OPERATOR_MULTIPLY] = "wide_multiply",
        [OPERATOR_DIVIDE] = "wide_divide",
        [OPERATOR_REMAINDER] = "wide_remainder",
        [OPERATOR_ADD] = "wide_add",
        [OPERATOR_SUBTRACT] = "wide_subtract",
        [OPERATOR_SHIFT_LEFT] = "wide_shift_left",
        [OPERATOR_SHIFT_RIGHT] = "wide_shift_right",
        [OPERATOR_AND] = "wide_and",
        [OPERATOR_XOR] = "wide_xor",
        [OPERATOR_OR] = "wide_or"};
    bool is_right_type =
        left.type->kind != C_WIDE || (right.type->kind == C_WIDE && !right.type->is_signed);
    const CType *type = is_right_type ? right.type : left.type;
    if (operation != OPERATOR_SHIFT_LEFT && operation != OPERATOR_SHIFT_RIGHT)
        right = convert_value(body, right, type);
    // Those that have no use for the signedness do not take it.
    ExpressionList arguments = ARGUMENTS(&body->builder, convert_value(body, left, type).expression,
                                         right.expression, flag(body, type->is_signed));
    if (!is_comparison(operation))
        return (Value){type, call_library(body, names[operation], arguments)};
    return (Value){number_type(body->arena, int_type),
                   make_binary(body->arena, operation,
                               call_library(body, "wide_compare", arguments), flag(body, false))};
}
