// gcc computes with an unsigned bit-field of 33 to 63 bits in just that many, and clang in 64. gcc
// promotes `s.field++` by the field's width, and clang by its declared type. An operation whose
// result may depend on either stays on the host.
#include "frontend/lifter.h"
#include "source/lexer.h"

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
    if (is_assignment(expression))
        return has_odd_width(body, children_of(body->syntax, expression).items[0]);
    if (clang_getCursorBinaryOperatorKind(expression) == CXBinaryOperator_Comma)
        return has_odd_width(body, last_child(body->syntax, expression));
    bool is_operation = expression.kind == CXCursor_BinaryOperator ||
                        expression.kind == CXCursor_ConditionalOperator || is_increment(expression);
    return is_operation && is_odd_operation(body, expression);
}

static bool may_be_negative(Body *body, CXCursor operand)
{
    operand = skip_wrappers(body->syntax, operand);
    uint64_t value = 0;
    return evaluate_integer(operand, &value) ? (int64_t)value < 0
                                             : type_of(body, operand)->ir.is_signed;
}

static bool has_negative_operand(Body *body, CXCursor operation)
{
    CursorList operands = children_of(body->syntax, operation);
    return may_be_negative(body, operands.items[operands.count - 2]) ||
           may_be_negative(body, LIST_LAST(operands));
}

// The width of the bit-field that the expression yields, or 0. `is_hidden` is set if clang loses
// sight of it on the way.
static int yielded_width(Body *body, CXCursor expression, bool *is_hidden)
{
    expression = skip_wrappers(body->syntax, expression);
    if (expression.kind == CXCursor_MemberRefExpr) {
        CXCursor field = clang_getCursorReferenced(expression);
        return clang_Cursor_isBitField(field) ? clang_getFieldDeclBitWidth(field) : 0;
    }
    if (is_assignment(expression))
        return yielded_width(body, children_of(body->syntax, expression).items[0], is_hidden);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(expression);
    bool is_block =
        expression.kind == CXCursor_StmtExpr || expression.kind == CXCursor_CompoundStmt;
    *is_hidden |= is_block || unary == CXUnaryOperator_PostInc || unary == CXUnaryOperator_PostDec;
    if (!is_block && !is_increment(expression) &&
        clang_getCursorBinaryOperatorKind(expression) != CXBinaryOperator_Comma)
        return 0;
    return yielded_width(body, last_child(body->syntax, expression), is_hidden);
}

static bool has_disputed_promotion(Body *body, CXCursor operand)
{
    bool is_hidden = false;
    int width = yielded_width(body, operand, &is_hidden);
    if (!is_hidden || width == 0)
        return false;
    Type type = type_of(body, skip_wrappers(body->syntax, operand))->ir;
    return type.size == 8 ? width <= 32 || (width < 64 && !type.is_signed)
                          : type.size == 4 && width < 32 && !type.is_signed;
}

// Whether the types of its operands can show, in its value or in its own type.
static bool shows_promotion(Body *body, CXCursor cursor, Operator operation)
{
    if (cursor.kind == CXCursor_CompoundAssignOperator)
        return operation == OPERATOR_DIVIDE || operation == OPERATOR_REMAINDER;
    return is_comparison(operation) ? has_negative_operand(body, cursor)
                                    : operation != OPERATOR_NOT;
}

static void report_width(Body *body, CXCursor cursor)
{
    unsupported(body, cursor,
                "host compilers disagree on the width of this result, unless the bit-field in it "
                "is first cast to its type");
}

// Whether one operand is an int or an unsigned to either compiler, and the other makes the result
// unsigned or long regardless.
static bool is_settled_by_other(Body *body, CXCursor cursor, CursorList operands, size_t index)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    if (operands.count != 2 || kind == CXBinaryOperator_Shl || kind == CXBinaryOperator_Shr)
        return false;
    CXCursor other = skip_wrappers(body->syntax, operands.items[!index]);
    Type type = type_of(body, other)->ir;
    return is_narrow(body, operands.items[index]) && !yielded_width(body, other, &(bool){false}) &&
           (type.size == 8 || (type.size == 4 && !type.is_signed));
}

void check_promotions(Body *body, CXCursor cursor)
{
    if (!body->has_bit_field || type_of(body, cursor)->ir.kind != TYPE_INTEGER)
        return;
    CursorList operands = children_of(body->syntax, cursor);
    bool is_choice = cursor.kind == CXCursor_ConditionalOperator;
    FOR_EACH (operand, operands)
        if ((operand_index > 0 || !is_choice) && has_disputed_promotion(body, operand) &&
            !is_settled_by_other(body, cursor, operands, operand_index))
            report_width(body, cursor);
    if (is_choice && body->has_wide_bit_field && is_odd_operation(body, cursor) &&
        has_negative_operand(body, cursor))
        report_width(body, cursor);
}

void check_operation_width(Body *body, CXCursor cursor, Operator operation)
{
    if (!body->has_bit_field || !shows_promotion(body, cursor, operation))
        return;
    check_promotions(body, cursor);
    if (operation == OPERATOR_AND || operation == OPERATOR_SHIFT_RIGHT ||
        !body->has_wide_bit_field || !is_odd_operation(body, cursor))
        return;
    bool may_carry = operation == OPERATOR_ADD || operation == OPERATOR_SUBTRACT ||
                     operation == OPERATOR_MULTIPLY || operation == OPERATOR_SHIFT_LEFT ||
                     operation == OPERATOR_NEGATE || operation == OPERATOR_COMPLEMENT;
    if (may_carry || has_negative_operand(body, cursor))
        report_width(body, cursor);
}

// Whether only the type of its first child is wanted, or that of its initializer taken over.
static bool is_type_query(const Syntax *syntax, CXCursor cursor)
{
    if (cursor.kind == CXCursor_VarDecl)
        return clang_getCursorType(cursor).kind == CXType_Auto;
    if (cursor.kind != CXCursor_ParenExpr)
        return cursor.kind == CXCursor_GenericSelectionExpr || cursor.kind == CXCursor_UnaryExpr;
    const char *before = token_text(syntax, first_token(syntax, cursor) - 1);
    return after_prefix(before, "__typeof") || same_text(before, "typeof");
}

static enum CXChildVisitResult check_type_query(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Body *body = data;
    if (!is_type_query(body->syntax, cursor))
        return CXChildVisit_Recurse;
    CursorList operands = children_of(body->syntax, cursor);
    if (operands.count && yielded_width(body, operands.items[0], &(bool){false}))
        unsupported(body, cursor, "host compilers disagree on the type of this bit-field");
    return CXChildVisit_Recurse;
}

void check_type_queries(Body *body, CXCursor statement)
{
    clang_visitChildren(statement, check_type_query, body);
}
