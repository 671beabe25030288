// Calls: of the program's functions, of inlets, through pointers and into the device library.
#include "frontend/lifter.h"

#include <assert.h>

CXCursor direct_callee(Body *body, CXCursor call)
{
    CXCursor name = skip_wrappers(body->syntax, children_of(body->syntax, call).items[0]);
    if (name.kind != CXCursor_DeclRefExpr)
        return clang_getNullCursor();
    CXCursor declaration = clang_getCursorReferenced(name);
    bool is_inlet = find_by_token(&body->inlets, name_token(body->syntax, declaration)) != NULL;
    return declaration.kind == CXCursor_FunctionDecl || is_inlet ? declaration
                                                                 : clang_getNullCursor();
}

// From right to left, as gcc does on x86-64. Each argument ends a block, to which a snapshot is
// added if a later one turns out to have side effects.
ExpressionList lift_arguments(Body *body, CXCursor call, CXCursor skipped)
{
    Builder *builder = &body->builder;
    size_t count = (size_t)clang_Cursor_getNumArguments(call), last_effect = count;
    ExpressionList arguments = {NEW_ARRAY(body->arena, Expression *, count), count, count};
    Block **ends = NEW_ARRAY(body->arena, Block *, count);
    for (size_t i = count; i-- > 0;) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        if (clang_equalCursors(argument, skipped))
            continue;
        Block *start = new_block(builder);
        build_fall_into(builder, start);
        arguments.items[i] = lift_value(body, argument).expression;
        ends[i] = builder->block;
        if (ends[i] != start || start->instructions.count)
            last_effect = i;
    }
    Builder earlier = *builder;
    for (size_t i = last_effect + 1; i < count; i++) {
        earlier.block = ends[i];
        if (arguments.items[i])
            arguments.items[i] = build_snapshot(&earlier, arguments.items[i]);
    }
    return arguments;
}

bool fit_arguments(Arena *arena, const Function *callee, ExpressionList *arguments)
{
    if (arguments->count < callee->parameters.count)
        return false;
    arguments->count = callee->parameters.count;
    FOR_EACH (parameter, callee->parameters) {
        Expression **argument = &arguments->items[parameter_index];
        bool has_bytes = parameter->type.kind == TYPE_BYTES || (*argument)->type.kind == TYPE_BYTES;
        if (has_bytes && !same_type(parameter->type, (*argument)->type))
            return false;
        *argument = make_convert(arena, parameter->type, *argument);
    }
    return true;
}

static ExpressionList concatenate(Arena *arena, ExpressionList first, ExpressionList second)
{
    ExpressionList both = make_arguments(arena, first.items, first.count);
    FOR_EACH (expression, second)
        LIST_PUSH(arena, both, expression);
    return both;
}

Call prepare_call(Body *body, CXCursor cursor)
{
    CXCursor declaration = direct_callee(body, cursor), none = clang_getNullCursor();
    Call call = {0};
    if (clang_Cursor_isNull(declaration)) {
        Value pointer = lift_value(body, children_of(body->syntax, cursor).items[0]);
        Expression *address = build_snapshot(&body->builder, pointer.expression);
        ExpressionList arguments = lift_arguments(body, cursor, none);
        call.function = dispatcher_for(body->lifter, type_of(body, cursor)->ir, &arguments);
        call.arguments = concatenate(body->arena, ARGUMENTS(&body->builder, address), arguments);
        return call;
    }
    call.arguments = lift_arguments(body, cursor, none);
    const Closure *inlet = find_by_token(&body->inlets, name_token(body->syntax, declaration));
    call.function = inlet ? inlet->function : function_for(body->lifter, declaration);
    if (inlet)
        call.arguments = concatenate(body->arena, inlet->captures, call.arguments);
    if (!call.function->is_variadic && !fit_arguments(body->arena, call.function, &call.arguments))
        unsupported(body, cursor, "the arguments do not match the definition of '%s'",
                    call.function->name);
    return call;
}

Value lift_call(Body *body, CXCursor cursor, bool is_used)
{
    if (clang_equalCursors(cursor, body->spawned_call))
        return body->spawned_result;
    Location statement = body->builder.location;
    body->builder.location = location_of(body->syntax, cursor);
    CXCursor declaration = direct_callee(body, cursor);
    Value result = {type_of(body, cursor), NULL};
    if (declaration.kind != CXCursor_FunctionDecl || is_users_function(body->lifter, declaration) ||
        !lift_builtin(body, cursor, spelling_of(body->syntax, declaration), is_used, &result)) {
        Call call = prepare_call(body, cursor);
        check_format(body, cursor, call.function, &call.arguments);
        if (!call.function->is_variadic)
            result.expression = build_call(&body->builder, call.function, call.arguments);
        else if (!build_variadic_call(&body->builder, call.function, call.arguments,
                                      &result.expression))
            result =
                unsupported(body, cursor, "these arguments do not suit '%s'", call.function->name);
    }
    body->builder.location = statement;
    // A call made before the function was declared assumes that it returns an int.
    return convert_value(body, result, result.type);
}

Expression *call_library(Body *body, const char *name, ExpressionList arguments)
{
    Function *function =
        function_named(body->lifter, arena_format(body->arena, "__clunk_%s", name));
    bool fits = function && fit_arguments(body->arena, function, &arguments);
    assert(fits);
    (void)fits;
    return build_call(&body->builder, function, arguments);
}
