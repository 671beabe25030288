// gcc computes with an unsigned bit-field of 33 to 63 bits in just that many, and clang in 64. An
// operation whose result may depend on that stays on the host.
#include "frontend/lifter.h"

static bool has_odd_width(Body *body, CXCursor expression);

// Whether the operand leaves the width of the result to a bit-field beside it.
static bool is_narrow(Body *body, CXCursor operand)
{
    Type type = type_of(body, skip_wrappers(body->syntax, operand))->ir;
    return type.kind == TYPE_INTEGER && type.size < 8;
}

// Of the two operands that an operator converts to a common type, or of its only one.
static bool is_odd_operation(Body *body, CXCursor operation)
{
    CursorList operands = children_of(body->syntax, operation);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(operation);
    if (operands.count == 1 || kind == CXBinaryOperator_Shl || kind == CXBinaryOperator_Shr)
        return has_odd_width(body, operands.items[0]);
    CXCursor left = operands.items[operands.count - 2], right = LIST_LAST(operands);
    if (has_odd_width(body, left))
        return is_narrow(body, right) || has_odd_width(body, right);
    return is_narrow(body, left) && has_odd_width(body, right);
}

static bool has_odd_width(Body *body, CXCursor expression)
{
    expression = skip_wrappers(body->syntax, expression);
    if (!same_type(type_of(body, expression)->ir, ulong_type))
        return false;
    if (expression.kind == CXCursor_MemberRefExpr) {
        int width = clang_getFieldDeclBitWidth(clang_getCursorReferenced(expression));
        return width > 32 && width < 64;
    }
    bool is_operation = expression.kind == CXCursor_BinaryOperator ||
                        expression.kind == CXCursor_ConditionalOperator || is_increment(expression);
    return is_operation && is_odd_operation(body, expression);
}

static bool has_negative_operand(Body *body, CXCursor operation)
{
    CursorList operands = children_of(body->syntax, operation);
    FOR_EACH (operand, operands) {
        uint64_t value = 0;
        if (evaluate_integer(operand, &value) && (int64_t)value < 0)
            return true;
    }
    return false;
}

void check_operation_width(Body *body, CXCursor cursor, Operator operation)
{
    if (!body->has_wide_bit_field || operation == OPERATOR_AND || operation == OPERATOR_NOT ||
        !is_odd_operation(body, cursor))
        return;
    bool may_carry = operation == OPERATOR_ADD || operation == OPERATOR_SUBTRACT ||
                     operation == OPERATOR_MULTIPLY || operation == OPERATOR_SHIFT_LEFT ||
                     operation == OPERATOR_NEGATE || operation == OPERATOR_COMPLEMENT;
    if (may_carry || has_negative_operand(body, cursor))
        unsupported(body, cursor,
                    "host compilers disagree on the width of this result, unless the bit-field in "
                    "it is first cast to its type");
}
