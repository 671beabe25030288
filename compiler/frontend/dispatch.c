// OpenCL has no function pointers. A call through one goes to a dispatcher for its signature,
// which compares the pointer with each function of that shape whose address the file takes.
#include "frontend/lifter.h"

#include <inttypes.h>

static const char *append_type(Arena *arena, const char *key, Type type)
{
    return arena_format(arena, "%s %d.%d.%u.%" PRIu64, key, type.kind, type.is_signed,
                        type.alignment, type.size);
}

Function *dispatcher_for(Lifter *lifter, Type result, const ExpressionList *arguments)
{
    const char *key = append_type(lifter->arena, "", result);
    FOR_EACH (argument, *arguments)
        key = append_type(lifter->arena, key, argument->type);
    Function *dispatcher = map_find_text(&lifter->dispatchers, key);
    if (dispatcher)
        return dispatcher;
    dispatcher = add_function(lifter->program, FUNCTION_DISPATCH, "call_pointer", (Location){0});
    dispatcher->result = result;
    add_parameter(lifter->arena, dispatcher, "callee", ulong_type);
    FOR_EACH (argument, *arguments)
        add_parameter(lifter->arena, dispatcher, "argument", argument->type);
    map_set_text(lifter->arena, &lifter->dispatchers, key, dispatcher);
    return dispatcher;
}

// Programs cast function pointers between signed and unsigned signatures, and it works on hosts.
static bool is_passed_alike(Type a, Type b)
{
    return a.kind == b.kind && a.size == b.size && a.alignment == b.alignment;
}

static bool can_dispatch(const Function *dispatcher, const Function *target)
{
    if (target->parameters.count + 1 != dispatcher->parameters.count ||
        !is_passed_alike(target->result, dispatcher->result))
        return false;
    FOR_EACH (parameter, target->parameters)
        if (!is_passed_alike(parameter->type,
                             dispatcher->parameters.items[parameter_index + 1]->type))
            return false;
    return true;
}

static void define_dispatcher(Lifter *lifter, Function *dispatcher)
{
    Arena *arena = lifter->arena;
    Builder builder = start_building(arena, dispatcher);
    Expression *callee = make_variable(arena, dispatcher->parameters.items[0]);
    FOR_EACH (callback, lifter->callbacks) {
        if (!can_dispatch(dispatcher, callback.function))
            continue;
        Block *match = new_block(&builder), *next = new_block(&builder);
        builder.location = callback.function->location;
        build_branch(
            &builder,
            make_binary(arena, OPERATOR_EQUAL, callee, make_object(arena, callback.address)), match,
            next);
        builder.block = match;
        ExpressionList arguments = {0};
        for (size_t i = 1; i < dispatcher->parameters.count; i++)
            LIST_PUSH(arena, arguments, make_variable(arena, dispatcher->parameters.items[i]));
        fit_arguments(arena, callback.function, &arguments);
        Expression *result = build_call(&builder, callback.function, arguments);
        build_return(&builder, result ? make_convert(arena, dispatcher->result, result) : NULL);
        builder.block = next;
    }
    build_primitive(&builder, primitive(PRIMITIVE_UNKNOWN_FUNCTION), void_type,
                    ARGUMENTS(&builder, callee));
    build_return(&builder, dispatcher->result.kind == TYPE_VOID
                               ? NULL
                               : make_zero(arena, dispatcher->result));
}

void define_dispatchers(Lifter *lifter)
{
    FOR_EACH (function, lifter->program->functions)
        if (function->kind == FUNCTION_DISPATCH)
            define_dispatcher(lifter, function);
}
