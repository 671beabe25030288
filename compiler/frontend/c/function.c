// Begins and ends the lifting of one function, and keeps its names.
#include "frontend/lifter.h"
#include "source/origins.h"

#include <string.h>

void *find_by_token(const Map *map, size_t token)
{
    return map_find(map, &token, sizeof token);
}

void set_by_token(Body *body, Map *map, size_t token, void *value)
{
    map_set(body->arena, map, &token, sizeof token, value);
}

void bind_local(Body *body, CXCursor declaration, const CType *type, Expression *address)
{
    Local *local = NEW(body->arena, Local);
    *local = (Local){spelling_of(body->syntax, declaration), {.type = type, .address = address}};
    set_by_token(body, &body->locals, name_token(body->syntax, declaration), local);
}

const CType *type_of(Body *body, CXCursor cursor)
{
    return convert_type(&body->lifter->types, clang_getCursorType(cursor));
}

static void add_obstacle(Body *body, const char *reason, Location location)
{
    Obstacle *obstacle = &body->builder.function->obstacle;
    if (!obstacle->reason)
        *obstacle = (Obstacle){.reason = reason, .location = location};
}

void keep_on_host(Body *body, const char *reason)
{
    add_obstacle(body, reason, body->builder.location);
}

// Not a constant, which would fold away branches that the host takes.
Value unknown_value(Body *body, const CType *type)
{
    if (type->kind == C_VOID)
        return (Value){type, NULL};
    Variable *unknown = add_variable(body->arena, body->builder.function, NULL, type->ir);
    return (Value){type, make_variable(body->arena, unknown)};
}

Value unsupported(Body *body, CXCursor cursor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_obstacle(body, arena_format_list(body->arena, format, arguments),
                 location_of(body->syntax, cursor));
    va_end(arguments);
    return unknown_value(body, decay(body->arena, type_of(body, cursor)));
}

bool match_keyword_before(Body *body, size_t token, Keyword keyword)
{
    if (token == 0 || body->syntax->marked.keywords[token - 1] != keyword)
        return false;
    body->lifter->is_matched[token - 1] = true;
    return true;
}

// The IR leaves pragmas out, and without these a function would race.
static void check_openmp(Body *body, TokenRange tokens)
{
    const MarkedTokens *marked = &body->syntax->marked;
    if (!macro_traits(&marked->stream->origins->macros, "_OPENMP"))
        return;
    for (size_t i = tokens.first; i <= tokens.last; i++) {
        const Token *token = &marked->tokens.items[i];
        if (token->kind == TOKEN_PRAGMA && strstr(token->text, "omp") &&
            (strstr(token->text, "atomic") || strstr(token->text, "critical")))
            add_obstacle(body, "a device has neither OpenMP's atomic nor its critical",
                         token->location);
    }
}

Body begin_body(Lifter *lifter, Function *function, TokenRange tokens)
{
    function->tokens = tokens;
    Body body = {.lifter = lifter,
                 .syntax = lifter->syntax,
                 .arena = lifter->arena,
                 .builder = start_building(lifter->arena, function),
                 .block_end = tokens.last,
                 .spawned_call = clang_getNullCursor()};
    check_openmp(&body, tokens);
    // The first block is kept free for what end_body has to initialise.
    build_fall_into(&body.builder, new_block(&body.builder));
    return body;
}

// Scratch memory and reducers last until the function returns, when its children have finished.
static void release_at_return(Body *body, Block *block)
{
    Builder *builder = &body->builder;
    builder->block = block;
    if (block->exit.value)
        block->exit.value = build_snapshot(builder, block->exit.value);
    FOR_EACH (key, body->reducer_keys)
        call_library(body, "forget_reducer", ARGUMENTS(builder, make_variable(body->arena, key)));
    FOR_EACH (chain, body->scratch_chains)
        build_primitive(builder, primitive(PRIMITIVE_FREE_SCRATCH), void_type,
                        ARGUMENTS(builder, make_variable(body->arena, chain)));
}

void end_body(Body *body)
{
    Builder *builder = &body->builder;
    Function *function = builder->function;
    builder->location = token_location(body->syntax, function->tokens.last);
    function->host->splits = function->spawns && function->kind != FUNCTION_LOOP;
    build_sync(builder, SYNC_FUNCTION_END, function->tokens);
    build_return(builder, function->result.kind == TYPE_VOID
                              ? NULL
                              : make_zero(body->arena, function->result));
    FOR_EACH (label, body->label_list)
        if (!label->is_defined)
            report_error(
                body->lifter->diagnostics, token_location(body->syntax, label->token),
                "a jump may not enter or leave a cilk_for, an inlet or a spawned statement");

    if (body->scratch_chains.count + body->reducer_keys.count == 0)
        return;
    FOR_EACH (block, function->blocks)
        if (block->exit.kind == EXIT_RETURN)
            release_at_return(body, block);
    builder->block = function->blocks.items[0];
    FOR_EACH (chain, body->scratch_chains)
        build_set(builder, chain, make_zero(body->arena, pointer_type));
    FOR_EACH (key, body->reducer_keys)
        build_set(builder, key, make_zero(body->arena, pointer_type));
}

// clang's range leaves out `__extension__` and `[[attributes]]`.
static size_t start_of_definition(const Syntax *syntax, CXCursor definition)
{
    const MarkedTokens *marked = &syntax->marked;
    size_t first = first_token(syntax, definition);
    for (int depth = 0; first; first--) {
        depth += token_is(marked, first - 1, "]");
        if (!depth && !token_is(marked, first - 1, "__extension__"))
            break;
        depth -= token_is(marked, first - 1, "[");
    }
    return first;
}

void lift_definition(Lifter *lifter, CXCursor definition)
{
    Function *function = function_for(lifter, definition);
    CXCursor statement = clang_getNullCursor();
    CursorList children = children_of(lifter->syntax, definition);
    FOR_EACH (child, children)
        if (child.kind == CXCursor_CompoundStmt)
            statement = child;
    if (clang_Cursor_isNull(statement)) {
        function->obstacle = (Obstacle){.reason = "an alias has no body for a device to run",
                                        .location = function->location};
        return;
    }

    lifter->definition = definition;
    Body body = begin_body(lifter, function, tokens_of(lifter->syntax, statement));
    function->first_token = start_of_definition(lifter->syntax, definition);
    body.result = convert_type(&lifter->types, clang_getCursorResultType(definition));
    survey_variables(&body, statement);
    for (size_t i = 0; i < function->parameters.count - function->is_variadic; i++) {
        CXCursor declaration = clang_Cursor_getArgument(definition, (unsigned)i);
        const CType *type = resolve_type(&body, declaration, clang_getNullCursor());
        bind_local(&body, declaration, decay(body.arena, type),
                   make_address(body.arena, function->parameters.items[i]));
    }
    lift_compound(&body, statement, false);
    check_type_queries(&body, statement);
    describe_definition(&body, definition);
    if (lifter->wants_storage && function->kind == FUNCTION_SOURCE)
        describe_storage(&body, definition, statement);
    survey_function(&body, definition, statement);
    if (function->is_variadic && function->spawns)
        unsupported(&body, definition, "a device cannot run a variadic function that spawns");
    end_body(&body);
}
