// Variadic functions. The caller puts the unnamed arguments in a block, each from a multiple of
// eight bytes, and passes its address. The first word of a va_list is a cursor into that block.
#include "frontend/lifter.h"

#include <string.h>

// As on the host, reading an int as a long is then harmless. A promoted float or a constant goes as
// bits, so that printing one needs no device with doubles.
static Expression *widened(Builder *builder, Expression *argument)
{
    if (argument->kind == EXPRESSION_FLOAT && argument->type.size == 8) {
        uint64_t bits;
        memcpy(&bits, &argument->real, sizeof bits);
        return make_integer(builder->arena, ulong_type, bits);
    }
    if (argument->type.kind == TYPE_FLOAT && is_widening(argument))
        return make_primitive(builder->arena, ulong_type, primitive(PRIMITIVE_PROMOTE),
                              argument->operands, 1);
    if (argument->type.kind == TYPE_POINTER)
        return make_reinterpret(builder->arena, ulong_type, argument);
    return argument->type.kind == TYPE_INTEGER ? make_convert(builder->arena, ulong_type, argument)
                                               : argument;
}

bool build_variadic_call(Builder *builder, Function *callee, ExpressionList arguments,
                         Expression **result)
{
    Arena *arena = builder->arena;
    size_t named = callee->parameters.count - 1;
    if (arguments.count < named)
        return false;
    uint64_t size = 0, offset = 0;
    for (size_t i = named; i < arguments.count; i++)
        size += align_up(arguments.items[i]->type.size, 8);
    Expression *bytes = make_integer(arena, ulong_type, size);
    Expression *block = build_primitive(builder, primitive(PRIMITIVE_RESERVE), pointer_type,
                                        ARGUMENTS(builder, make_zero(arena, pointer_type), bytes));
    for (size_t i = named; i < arguments.count; i++) {
        Expression *value = widened(builder, arguments.items[i]);
        build_assign(builder,
                     make_load(arena, value->type, make_constant_offset(arena, block, offset)),
                     value);
        offset += align_up(value->type.size, 8);
    }
    arguments.count = named;
    LIST_PUSH(arena, arguments, block);
    if (!fit_arguments(arena, callee, &arguments))
        return false;
    *result = build_call(builder, callee, arguments);
    build_primitive(builder, primitive(PRIMITIVE_RELEASE), void_type,
                    ARGUMENTS(builder, block, bytes));
    return true;
}

// A va_list is an array on some hosts and a struct on others.
static Expression *cursor_of(Body *body, CXCursor list)
{
    body->builder.function->borrows_va_list = !body->builder.function->is_variadic;
    Expression *address = type_of(body, list)->kind == C_RECORD
                              ? lift_place(body, skip_wrappers(body->syntax, list)).address
                              : lift_value(body, list).expression;
    return make_load(body->arena, ulong_type, build_snapshot(&body->builder, address));
}

Value lift_next_argument(Body *body, CXCursor cursor)
{
    Arena *arena = body->arena;
    Builder *builder = &body->builder;
    const CType *type = type_of(body, cursor);
    Expression *next = cursor_of(body, last_child(body->syntax, cursor));
    Expression *slot = make_reinterpret(builder->arena, pointer_type, next);
    Expression *value = build_snapshot(
        builder, make_load(arena, is_data_pointer(type) ? ulong_type : type->ir, slot));
    build_assign(builder, next,
                 make_binary(arena, OPERATOR_ADD, next,
                             make_integer(arena, ulong_type, align_up(type->ir.size, 8))));
    return (Value){type, make_reinterpret(builder->arena, type->ir, value)};
}

bool lift_variadic_builtin(Body *body, CXCursor call, const char *name)
{
    Builder *builder = &body->builder;
    bool starts = strcmp(name, "__builtin_va_start") == 0;
    if (!starts && strcmp(name, "__builtin_va_copy") != 0)
        return strcmp(name, "__builtin_va_end") == 0;
    Expression *list = cursor_of(body, clang_Cursor_getArgument(call, 0));
    if (!starts) {
        build_assign(builder, list, cursor_of(body, clang_Cursor_getArgument(call, 1)));
    } else if (builder->function->is_variadic) {
        Expression *block = make_variable(body->arena, LIST_LAST(builder->function->parameters));
        build_assign(builder, list, make_reinterpret(builder->arena, ulong_type, block));
    } else {
        unsupported(body, call, "a device cannot start a va_list here");
    }
    return true;
}
