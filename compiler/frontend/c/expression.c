// Expressions become pure trees, with their side effects as instructions before them.
#include "frontend/lifter.h"
#include "ir/walk.h"

#include <string.h>

// Taller trees are cut, since device compilers limit the nesting of brackets.
enum { MAX_HEIGHT = 48 };

static Value lift_constant(Body *body, CXCursor cursor, CXCursor evaluated)
{
    const CType *type = type_of(body, cursor);
    uint64_t integer = 0;
    double real = 0;
    if (type->ir.kind == TYPE_INTEGER && evaluate_integer(evaluated, &integer))
        return (Value){type, make_integer(body->arena, type->ir, integer)};
    if (type->ir.kind == TYPE_FLOAT && evaluate_float(evaluated, &real))
        return (Value){type, make_float(body->arena, type->ir, real)};
    return (Value){0};
}

// For what we cannot lift: the calls and spawns inside it still have to be found.
static Value lift_unknown(Body *body, CXCursor cursor, const char *what)
{
    Value stand_in = unsupported(body, cursor, "a device does not support %s", what);
    CursorList children = children_of(body->syntax, cursor);
    FOR_EACH (child, children)
        if (clang_isExpression(child.kind))
            lift_value(body, child);
    return stand_in;
}

static Value lift_literal(Body *body, CXCursor cursor)
{
    Value value = lift_constant(body, cursor, cursor);
    return value.type ? value : lift_unknown(body, cursor, "this expression");
}

static Value lift_imaginary(Body *body, CXCursor cursor)
{
    const CType *type = type_of(body, cursor);
    if (type->kind != C_COMPLEX)
        return unknown_value(body, type);
    return make_complex(body, type, make_zero(body->arena, type->element->ir),
                        lift_literal(body, last_child(body->syntax, cursor)).expression);
}

static Value lift_name(Body *body, CXCursor cursor)
{
    CXCursor declaration = clang_getCursorReferenced(cursor);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return lift_literal(body, cursor);
    if (match_keyword_before(body, first_token(body->syntax, cursor) + 1, KEYWORD_SYNCHED)) {
        Expression *waiting = build_primitive(&body->builder, primitive(PRIMITIVE_HAS_CHILDREN),
                                              int_type, NO_ARGUMENTS);
        return (Value){type_of(body, cursor), make_unary(body->arena, OPERATOR_NOT, waiting)};
    }
    // The initialiser of a static constant has no side effects. A link may replace a weak one.
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1 &&
        clang_isConstQualifiedType(type) && !clang_isVolatileQualifiedType(type) &&
        !is_weak(body->syntax, declaration)) {
        Value constant = lift_constant(body, cursor, declaration);
        if (constant.type)
            return constant;
    }
    return load(body, lift_place(body, cursor));
}

static Value lift_size(Body *body, CXCursor cursor)
{
    Value constant = lift_constant(body, cursor, cursor);
    if (constant.type)
        return constant;
    const CType *type = resolve_measured_type(body, cursor);
    if (!type || !type->is_variable_array)
        return lift_unknown(body, cursor, "sizeof on this variable-length type");
    Expression *size = size_of(body, type, cursor);
    return (Value){type_of(body, cursor), make_convert(body->arena, ulong_type, size)};
}

static Value lift_implicit_cast(Body *body, CXCursor cursor)
{
    Value operand = lift_value(body, last_child(body->syntax, cursor));
    // libclang reports a parameter that was written as an array or a function with that type.
    const CType *type = decay(body->arena, type_of(body, cursor));
    if (type->is_variably_modified && operand.type->is_variably_modified)
        return operand;
    return convert_value(body, operand, type);
}

static Value lift_cast(Body *body, CXCursor cursor)
{
    CXCursor operand = last_child(body->syntax, cursor);
    const CType *type = resolve_type(body, cursor, operand);
    if (type->kind == C_VOID) {
        lift_effect(body, operand);
        return (Value){type, NULL};
    }
    Value value = lift_value(body, operand);
    if (type->kind == C_RECORD && value.type->kind != C_RECORD)
        return unsupported(body, cursor, "a device does not support a cast to a union");
    return convert_value(body, value, type);
}

static Value lift_statement_expression(Body *body, CXCursor cursor)
{
    const CType *type = type_of(body, cursor);
    Value value = lift_compound(body, last_child(body->syntax, cursor), type->kind != C_VOID);
    if (type->kind == C_VOID)
        return (Value){type, NULL};
    return value.type ? value : unsupported(body, cursor, "the value here has a label before it");
}

// libclang gives no kind to these, so their tokens tell them apart.
static Value lift_unexposed(Body *body, CXCursor cursor, bool is_used)
{
    if (is_implicit_cast(body->syntax, cursor))
        return lift_implicit_cast(body, cursor);
    CursorList children = children_of(body->syntax, cursor);
    size_t first = first_token(body->syntax, cursor);
    const char *word = token_text(body->syntax, first);
    if (children.count == 4 && first_token(body->syntax, children.items[0]) == first) {
        Value test = lift_value(body, children.items[0]); // GNU's `a ?: b`
        test.expression = build_snapshot(&body->builder, test.expression);
        return lift_conditional(body, cursor, test, clang_getNullCursor(), children.items[3]);
    }
    Value value = {0};
    if (lift_atomic_builtin(body, cursor, word, is_used, &value))
        return value;
    if (strcmp(word, "__builtin_va_arg") == 0)
        return lift_next_argument(body, cursor);
    if (strcmp(word, "__builtin_offsetof") == 0 ||
        strcmp(word, "__builtin_types_compatible_p") == 0)
        return lift_literal(body, cursor);
    return lift_unknown(body, cursor, arena_format(body->arena, "'%s'", word));
}

static Value lift_by_kind(Body *body, CXCursor cursor, bool is_used)
{
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return lift_literal(body, cursor);
    case CXCursor_ImaginaryLiteral:
        return lift_imaginary(body, cursor);
    case CXCursor_DeclRefExpr:
        return lift_name(body, cursor);
    case CXCursor_UnaryExpr:
        return lift_size(body, cursor);
    case CXCursor_UnexposedExpr:
        return lift_unexposed(body, cursor, is_used);
    case CXCursor_CStyleCastExpr:
        return lift_cast(body, cursor);
    case CXCursor_StmtExpr:
        return lift_statement_expression(body, cursor);
    case CXCursor_CallExpr:
        return lift_call(body, cursor, is_used);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return lift_binary(body, cursor, is_used);
    case CXCursor_ConditionalOperator: {
        CursorList parts = children_of(body->syntax, cursor);
        return lift_conditional(body, cursor, lift_value(body, parts.items[0]), parts.items[1],
                                parts.items[2]);
    }
    default:
        if (is_place_syntax(cursor))
            return load(body, lift_place(body, cursor));
        if (cursor.kind == CXCursor_UnaryOperator)
            return lift_unary(body, cursor, is_used);
        return lift_unknown(body, cursor, "this expression");
    }
}

static Value lift(Body *body, CXCursor cursor, bool is_used)
{
    cursor = skip_parentheses(body->syntax, cursor);
    const CType *type = type_of(body, cursor);
    if (type->kind == C_UNSUPPORTED)
        unsupported(body, cursor, "a device has no type '%s'",
                    take_string(body->arena, clang_getTypeSpelling(clang_getCursorType(cursor))));
    Value value = lift_by_kind(body, cursor, is_used);
    if (value.expression && value.expression->height > MAX_HEIGHT)
        value.expression = build_snapshot(&body->builder, value.expression);
    return value;
}

Value lift_value(Body *body, CXCursor cursor)
{
    return lift(body, cursor, true);
}

void lift_effect(Body *body, CXCursor cursor)
{
    if (!lift_spawn_expression(body, cursor) &&
        !lift_conditional_effect(body, skip_parentheses(body->syntax, cursor)))
        lift(body, cursor, false);
}

Expression *lift_condition(Body *body, CXCursor cursor)
{
    return as_condition(body, lift_value(body, cursor));
}

// C leaves the order open, but programs that depend on it were tested with gcc, which has read
// the first operand by the time a call in the second one runs.
Value lift_after(Body *body, Expression **first, CXCursor second)
{
    Builder *builder = &body->builder;
    if (!*first || !contains_kind(*first, EXPRESSION_LOAD))
        return lift_value(body, second);
    Block *before = builder->block, *start = new_block(builder);
    build_fall_into(builder, start);
    Value value = lift_value(body, second);
    if (builder->block != start || start->instructions.count) {
        Builder earlier = *builder;
        earlier.block = before;
        *first = build_snapshot(&earlier, *first);
    }
    return value;
}
