// Spawns, in each of their forms, and Cilk-5's inlets. What happens to a child's result becomes
// the spawn's implicit inlet: code of its own, since it may have to run later, at the sync.
#include "frontend/lifter.h"

// The spawned call that the expression consists of, apart from casts; or a null cursor.
static CXCursor find_spawned_call(Body *body, CXCursor cursor)
{
    size_t start = first_token(body->syntax, cursor);
    cursor = skip_wrappers(body->syntax, cursor);
    while (cursor.kind == CXCursor_CStyleCastExpr)
        cursor = skip_wrappers(body->syntax, last_child(body->syntax, cursor));
    if (cursor.kind != CXCursor_CallExpr)
        return clang_getNullCursor();
    size_t first = first_token(body->syntax, cursor);
    while (first > start && token_is(&body->syntax->marked, first - 1, "("))
        first--;
    if (!match_keyword_before(body, first, KEYWORD_SPAWN))
        return clang_getNullCursor();
    body->builder.function->spawns = true;
    return cursor;
}

// On a device, calling a library function or a variadic one at once is as good as spawning it. The
// host spawns those too, so an empty child stands for the call until forks have been planned.
static bool is_left_to_a_call(Body *body, CXCursor whole, CXCursor call)
{
    CXCursor callee = direct_callee(body, call);
    if (clang_Cursor_isNull(callee) || (is_users_function(body->lifter, callee) &&
                                        !function_for(body->lifter, callee)->is_variadic))
        return false;
    Function *empty = function_named(body->lifter, "__clunk_nothing");
    Spawn *spawn = build_spawn(&body->builder, empty, NO_ARGUMENTS);
    spawn->syntax.is_placeholder = true;
    spawn->syntax.fork = describe_fork(body, whole, call);
    spawn->is_ordered = whole.kind == CXCursor_CompoundAssignOperator;
    return true;
}

static Spawn *begin_spawn(Body *body, CXCursor whole, CXCursor cursor)
{
    Call call = prepare_call(body, cursor);
    TokenRange tokens = tokens_of(body->syntax, cursor);
    // In `spawn (f(x))` the parenthesis stays, so what may be replaced starts at the call.
    size_t keyword = tokens.first - !token_is(&body->syntax->marked, tokens.first - 1, "(");
    body->builder.location = token_location(body->syntax, keyword);
    Spawn *spawn = build_spawn(&body->builder, call.function, call.arguments);
    spawn->syntax = (SpawnSyntax){
        .is_direct_call = call.function->kind == FUNCTION_SOURCE &&
                          (size_t)clang_Cursor_getNumArguments(cursor) == call.arguments.count,
        .keyword = keyword,
        .opening = tokens_of(body->syntax, children_of(body->syntax, cursor).items[0]).last + 1,
        .closing = tokens.last,
        .fork = describe_fork(body, whole, cursor)};
    return spawn;
}

// Keeps an operand of the implicit inlet as it is now. A variable's address needs no keeping.
static Expression *capture(Body *body, Expression *operand, VariableList *captured)
{
    Expression *kept = build_snapshot(&body->builder, operand);
    Expression *variable = kept->kind == EXPRESSION_BINARY ? kept->operands[1] : kept;
    if (variable->kind == EXPRESSION_VARIABLE)
        LIST_PUSH(body->arena, *captured, variable->variable);
    return kept;
}

// Redirects the body's builder into an implicit inlet, where the call stands for the child's
// result.
static Builder begin_inlet(Body *body, Spawn *spawn, CXCursor call)
{
    Builder outer = body->builder;
    Type type = LIST_LAST(outer.block->instructions)->callee->result;
    body->builder = start_fragment(body->arena, outer.function, outer.location);
    body->spawned_call = call;
    body->spawned_result = (Value){type_of(body, call), NULL};
    if (type.kind != TYPE_VOID) {
        spawn->result = add_variable(body->arena, outer.function, "result", type);
        body->spawned_result.expression = make_variable(body->arena, spawn->result);
    }
    return outer;
}

static void end_inlet(Body *body, Spawn *spawn, Builder outer)
{
    spawn->inlet = body->builder.block->instructions;
    Builder late = start_fragment(body->arena, outer.function, outer.location);
    build_copies(&late, &spawn->inlet);
    spawn->late_inlet = late.block->instructions;
    body->builder = outer;
    body->spawned_call = clang_getNullCursor();
}

// Until the result arrives, the variable's old value is dead and need not be saved.
static void forget_on_steal(Body *body, Spawn *spawn)
{
    const Instruction *assignment = LIST_LAST(spawn->inlet);
    if (assignment->kind != INSTRUCTION_ASSIGN || assignment->target->kind != EXPRESSION_VARIABLE)
        return;
    Builder stolen = start_fragment(body->arena, body->builder.function, body->builder.location);
    build_assign(&stolen, assignment->target, make_zero(body->arena, assignment->target->type));
    spawn->on_steal = stolen.block->instructions;
}

static void describe_target(Body *body, Spawn *spawn, Place target, CXCursor value)
{
    SpawnSyntax *syntax = &spawn->syntax;
    syntax->can_wait = first_token(body->syntax, value) == syntax->keyword + 1 &&
                       !target.bit_width && !target.is_unaligned && !target.type->is_atomic &&
                       target.type->kind != C_UNSUPPORTED && !is_composite_number(target.type) &&
                       !is_composite_number(body->spawned_result.type);
}

static bool commutes(CXCursor assignment, Place target, Type result)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(assignment);
    bool is_exact = target.type->kind == C_NUMBER && target.type->ir.kind == TYPE_INTEGER &&
                    result.kind == TYPE_INTEGER;
    return is_exact && kind != CXBinaryOperator_DivAssign && kind != CXBinaryOperator_RemAssign;
}

// ==== `x = c ? spawn f() : y` ====

// The arms are assigned one by one. `outer` leads from a conditional to those around it.
typedef struct Choice {
    CXCursor conditional;
    const struct Choice *outer;
} Choice;

typedef struct {
    CXCursor whole; // The assignment or declaration.
    Place target;
    VariableList captured;
} Receiver;

static bool has_spawning_arm(Body *body, CXCursor value)
{
    value = skip_wrappers(body->syntax, value);
    if (value.kind != CXCursor_ConditionalOperator)
        return false;
    CursorList parts = children_of(body->syntax, value);
    for (size_t i = 1; i < parts.count; i++)
        if (has_spawning_arm(body, parts.items[i]) ||
            !clang_Cursor_isNull(find_spawned_call(body, parts.items[i])))
            return true;
    return false;
}

static void store_arm(Body *body, Place target, CXCursor arm, const Choice *choice)
{
    Value value = lift_value(body, arm);
    for (; choice; choice = choice->outer)
        value = convert_value(body, value, decay(body->arena, type_of(body, choice->conditional)));
    store(body, target, convert_value(body, value, target.type));
}

static void lift_choice(Body *body, const Receiver *receiver, CXCursor value, const Choice *outer);

static void lift_arm(Body *body, const Receiver *receiver, CXCursor arm, const Choice *choice)
{
    CXCursor call = find_spawned_call(body, arm);
    if (has_spawning_arm(body, arm)) {
        lift_choice(body, receiver, arm, choice);
    } else if (clang_Cursor_isNull(call) || is_left_to_a_call(body, receiver->whole, call)) {
        store_arm(body, receiver->target, arm, choice);
    } else {
        Spawn *spawn = begin_spawn(body, receiver->whole, call);
        FOR_EACH (variable, receiver->captured)
            LIST_PUSH(body->arena, spawn->captured, variable);
        Builder outer = begin_inlet(body, spawn, call);
        store_arm(body, receiver->target, arm, choice);
        end_inlet(body, spawn, outer);
        if (!receiver->target.bit_width)
            forget_on_steal(body, spawn);
    }
}

static void lift_choice(Body *body, const Receiver *receiver, CXCursor value, const Choice *outer)
{
    Builder *builder = &body->builder;
    Choice choice = {skip_wrappers(body->syntax, value), outer};
    CursorList parts = children_of(body->syntax, choice.conditional);
    check_promotions(body, choice.conditional);
    Expression *test = lift_condition(body, parts.items[0]);
    Block *arms[] = {new_block(builder), new_block(builder)}, *after = new_block(builder);
    build_branch(builder, test, arms[0], arms[1]);
    for (size_t i = 0; i < COUNT_OF(arms); i++) {
        builder->block = arms[i];
        lift_arm(body, receiver, parts.items[i + 1], &choice);
        build_jump(builder, after);
    }
    builder->block = after;
}

// ==== Assignments, initializers and inlets ====

static bool lift_spawn_assignment(Body *body, CXCursor assignment)
{
    CursorList operands = children_of(body->syntax, assignment);
    if (assignment.kind == CXCursor_BinaryOperator && has_spawning_arm(body, operands.items[1])) {
        Receiver receiver = {assignment, .target = lift_place(body, operands.items[0])};
        receiver.target.address = capture(body, receiver.target.address, &receiver.captured);
        lift_choice(body, &receiver, operands.items[1], NULL);
        return true;
    }
    CXCursor call = find_spawned_call(body, operands.items[1]);
    if (clang_Cursor_isNull(call) || is_left_to_a_call(body, assignment, call))
        return false;
    VariableList captured = {0};
    Place target = lift_place(body, operands.items[0]);
    target.address = capture(body, target.address, &captured);
    Spawn *spawn = begin_spawn(body, assignment, call);
    spawn->captured = captured;
    Builder outer = begin_inlet(body, spawn, call);
    Value value = lift_value(body, operands.items[1]);
    apply_assignment(body, assignment, target, value, false);
    end_inlet(body, spawn, outer);

    describe_target(body, spawn, target, operands.items[1]);
    if (assignment.kind == CXCursor_CompoundAssignOperator) {
        spawn->is_ordered = !commutes(assignment, target, value.type->ir);
        spawn->syntax.can_wait &= target.type->kind != C_POINTER;
    } else if (!target.bit_width) {
        forget_on_steal(body, spawn);
    }
    return true;
}

bool lift_spawn_initializer(Body *body, CXCursor declaration, Place target, CXCursor initializer)
{
    if (has_spawning_arm(body, initializer)) {
        lift_choice(body, &(Receiver){declaration, .target = target}, initializer, NULL);
        return true;
    }
    CXCursor call = find_spawned_call(body, initializer);
    if (clang_Cursor_isNull(call) || is_left_to_a_call(body, declaration, call))
        return false;
    Spawn *spawn = begin_spawn(body, declaration, call);
    Builder outer = begin_inlet(body, spawn, call);
    store(body, target, lift_value(body, initializer));
    end_inlet(body, spawn, outer);
    forget_on_steal(body, spawn);

    describe_target(body, spawn, target, initializer);
    return true;
}

static bool lift_spawn_into_inlet(Body *body, CXCursor inlet_call)
{
    CXCursor declaration = direct_callee(body, inlet_call);
    if (declaration.kind != CXCursor_VarDecl || clang_Cursor_getNumArguments(inlet_call) < 1)
        return false;
    CXCursor first = clang_Cursor_getArgument(inlet_call, 0), call = find_spawned_call(body, first);
    if (clang_Cursor_isNull(call) || is_left_to_a_call(body, inlet_call, call))
        return false;
    VariableList captured = {0};
    ExpressionList others = lift_arguments(body, inlet_call, first);
    for (size_t i = 1; i < others.count; i++)
        others.items[i] = capture(body, others.items[i], &captured);
    Spawn *spawn = begin_spawn(body, inlet_call, call);
    spawn->captured = captured;

    Builder outer = begin_inlet(body, spawn, call);
    const Closure *inlet = find_by_token(&body->inlets, name_token(body->syntax, declaration));
    ExpressionList arguments =
        make_arguments(body->arena, inlet->captures.items, inlet->captures.count);
    others.items[0] = lift_value(body, first).expression;
    FOR_EACH (argument, others)
        LIST_PUSH(body->arena, arguments, argument);
    if (!fit_arguments(body->arena, inlet->function, &arguments))
        unsupported(body, inlet_call, "the arguments do not match the inlet's parameters");
    build_call(&body->builder, inlet->function, arguments);
    end_inlet(body, spawn, outer);
    return true;
}

bool lift_spawn_expression(Body *body, CXCursor cursor)
{
    cursor = skip_parentheses(body->syntax, cursor);
    if (is_assignment(cursor))
        return lift_spawn_assignment(body, cursor);
    if (cursor.kind != CXCursor_CallExpr)
        return false;
    if (clang_Cursor_isNull(find_spawned_call(body, cursor)))
        return lift_spawn_into_inlet(body, cursor);
    if (is_left_to_a_call(body, cursor, cursor))
        return false;
    begin_spawn(body, cursor, cursor)->syntax.can_wait = true;
    return true;
}

void lift_spawned_statement(Body *body, CXCursor statement)
{
    Body inner;
    Closure block = begin_outline(body, &inner, FUNCTION_BLOCK, statement, clang_getNullCursor());
    lift_plain_statement(&inner, statement);
    end_body(&inner);
    Outline *outline = describe_outline(body, block.function, statement, clang_getNullCursor());
    while (body->syntax->marked.keywords[outline->tokens.first - 1] != KEYWORD_SPAWN)
        outline->tokens.first--;
    build_spawn(&body->builder, block.function, block.captures)->syntax.fork =
        describe_block_fork(body, block.function);
    body->builder.function->spawns = true;
}

// The block holds a declaration for each parameter, then the body (see parser_text.c).
void lift_inlet(Body *body, CXCursor declaration, CXCursor block)
{
    CXType signature = clang_getPointeeType(clang_getCursorType(declaration));
    const CType *result = convert_type(&body->lifter->types, clang_getResultType(signature));
    if (block.kind != CXCursor_CompoundStmt) {
        report_error(body->lifter->diagnostics, location_of(body->syntax, declaration),
                     "an inlet must have a body");
        return;
    }
    Body inner;
    Closure *inlet = NEW(body->arena, Closure);
    *inlet = begin_outline(body, &inner, FUNCTION_INLET, block, clang_getNullCursor());
    inner.result = result;
    inlet->function->result = result->ir;
    CursorList parts = children_of(body->syntax, block);
    FOR_EACH (part, parts) {
        CXCursor parameter = last_child(body->syntax, part);
        if (part.kind != CXCursor_DeclStmt || parameter.kind != CXCursor_VarDecl)
            continue;
        const CType *type = type_of(body, parameter);
        Variable *variable = add_parameter(body->arena, inlet->function,
                                           spelling_of(body->syntax, parameter), type->ir);
        bind_local(&inner, parameter, type, make_address(body->arena, variable));
    }
    lift_statement(&inner, LIST_LAST(parts));
    end_body(&inner);
    if (inlet->function->spawns)
        report_error(body->lifter->diagnostics, location_of(body->syntax, declaration),
                     "an inlet may not spawn");
    describe_inlet(body, inlet->function, declaration, block);
    set_by_token(body, &body->inlets, name_token(body->syntax, declaration), inlet);
}
