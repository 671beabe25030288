// OpenCL has no function pointers. A call through one goes to a dispatcher for its signature,
// which compares the pointer with each function of that shape whose address is taken.
#include "frontend/lifter.h"
#include "ir/walk.h"
#include "source/lexer.h"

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
    Function *dispatcher = map_find_text(&lifter->linkage->dispatchers, key);
    if (dispatcher)
        return dispatcher;
    dispatcher = add_function(lifter->program, FUNCTION_DISPATCH, "call_pointer", (Location){0});
    dispatcher->result = result;
    add_parameter(lifter->arena, dispatcher, "callee", ulong_type);
    FOR_EACH (argument, *arguments)
        add_parameter(lifter->arena, dispatcher, "argument", argument->type);
    map_set_text(lifter->arena, &lifter->linkage->dispatchers, key, dispatcher);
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

static bool reaches_obstacle(Arena *arena, const Function *function, bool *is_seen)
{
    if (is_seen[function->index] || function->kind == FUNCTION_DISPATCH)
        return false;
    is_seen[function->index] = true;
    InstructionList instructions = all_instructions(arena, function);
    FOR_EACH (instruction, instructions)
        if (instruction->callee && reaches_obstacle(arena, instruction->callee, is_seen))
            return true;
    return function->obstacle.reason != NULL;
}

// One target that cannot run on the device keeps every caller on the host. A remote one is more
// likely to have the right shape by chance, so it counts only if there are no others. Should a
// task call it after all, the runtime stops the job.
static bool is_left_out(const Lifter *lifter, const Function *dispatcher, Callback callback)
{
    bool has_near_target = false;
    FOR_EACH (other, lifter->linkage->callbacks)
        has_near_target |= !other.is_remote && can_dispatch(dispatcher, other.function);
    return callback.is_remote && has_near_target &&
           reaches_obstacle(lifter->arena, callback.function,
                            NEW_ARRAY(lifter->arena, bool, lifter->program->functions.count));
}

static bool looks_up_symbols(const Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->kind == FUNCTION_EXTERNAL &&
            (same_text(function->name, "dlsym") || same_text(function->name, "dlvsym")))
            return true;
    return false;
}

// Whether there is a sign that the pointer may be none of those that the dispatcher knows.
static bool is_incomplete(const Lifter *lifter, const Function *dispatcher)
{
    bool has_target = false;
    FOR_EACH (callback, lifter->linkage->callbacks) {
        if (!can_dispatch(dispatcher, callback.function))
            continue;
        if (is_left_out(lifter, dispatcher, callback))
            return true;
        has_target = true;
    }
    return !has_target || looks_up_symbols(lifter->program);
}

static void define_dispatcher(Lifter *lifter, Function *dispatcher)
{
    Arena *arena = lifter->arena;
    Builder builder = start_building(arena, dispatcher);
    dispatcher->may_give_up = is_incomplete(lifter, dispatcher);
    Expression *callee = make_variable(arena, dispatcher->parameters.items[0]);
    FOR_EACH (callback, lifter->linkage->callbacks) {
        if (!can_dispatch(dispatcher, callback.function) ||
            is_left_out(lifter, dispatcher, callback))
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
