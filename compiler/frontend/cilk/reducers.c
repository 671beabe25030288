// Reducers: each mention of one asks the device library for the running strand's view of it.
#include "frontend/lifter.h"

// The keyword's token if its arguments end just before `token`, else 0.
static size_t keyword_before(const Syntax *syntax, size_t token)
{
    while (token && syntax->marked.keywords[token - 1] == KEYWORD_IGNORED)
        token--;
    return token && syntax->marked.keywords[token - 1] == KEYWORD_REDUCER ? token - 1 : 0;
}

// The keyword that makes a variable or a typedef a reducer, else 0.
static size_t reducer_keyword(const Syntax *syntax, CXCursor declaration)
{
    bool is_typedef = declaration.kind == CXCursor_TypedefDecl;
    if (declaration.kind != CXCursor_VarDecl && !is_typedef)
        return 0;
    size_t name = name_token(syntax, declaration);
    // This is an array of reducers, not one reducer.
    if (token_is(&syntax->marked, name + 1, "["))
        return 0;
    size_t keyword = keyword_before(syntax, name);
    CXType type = is_typedef ? clang_getTypedefDeclUnderlyingType(declaration)
                             : clang_getCursorType(declaration);
    return keyword ? keyword : reducer_keyword(syntax, clang_getTypeDeclaration(type));
}

bool is_reducer(Lifter *lifter, CXCursor declaration)
{
    size_t keyword = reducer_keyword(lifter->syntax, declaration);
    lifter->is_matched[keyword] |= keyword != 0;
    return keyword != 0;
}

static enum CXChildVisitResult find_hidden_use(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Lifter *lifter = data;
    const Syntax *syntax = lifter->syntax;
    if (cursor.kind == CXCursor_TypeRef) {
        size_t keyword = reducer_keyword(syntax, clang_getCursorReferenced(cursor));
        if (keyword && keyword != reducer_keyword(syntax, parent))
            lifter->is_matched[keyword] = false;
    }
    return CXChildVisit_Recurse;
}

void check_reducer_typedefs(Lifter *lifter)
{
    clang_visitChildren(clang_getTranslationUnitCursor(lifter->syntax->unit), find_hidden_use,
                        lifter);
}

static Monoid find_monoid(Body *body, CXCursor declaration)
{
    TokenRange callbacks[2];
    Function *named[2] = {0};
    if (split_callbacks(body->syntax, reducer_keyword(body->syntax, declaration), &callbacks[0],
                        &callbacks[1]))
        for (size_t i = 0; i < COUNT_OF(named); i++)
            named[i] = named_callback(body->lifter, callbacks[i]);
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i])
            named[i]->serves_reducer = true;
    if (!named[0] || !named[1] || named[0]->parameters.count != 1 ||
        named[1]->parameters.count != 2) {
        unsupported(body, declaration,
                    "a device needs a reducer's identity and reduce functions by name");
        return (Monoid){0};
    }
    body->lifter->program->merge_views = function_named(body->lifter, "__clunk_merge_views");
    return (Monoid){named[0], named[1]};
}

void declare_reducer(Body *body, CXCursor declaration, Place variable)
{
    Monoid monoid = find_monoid(body, declaration);
    if (!monoid.reduce)
        return;
    Builder *builder = &body->builder;
    Variable *key = add_variable(body->arena, builder->function, "reducer", pointer_type);
    LIST_PUSH(body->arena, body->reducer_keys, key);
    build_set(builder, key, variable.address);
    call_library(
        body, "declare_reducer",
        ARGUMENTS(builder, variable.address, function_address(body->lifter, monoid.reduce)));
}

// One function for each monoid finds a view, or makes it.
static Function *view_finder(Body *body, Monoid monoid)
{
    Program *program = body->lifter->program;
    FOR_EACH (function, program->functions)
        if (function->monoid.identity == monoid.identity &&
            function->monoid.reduce == monoid.reduce)
            return function;
    Arena *arena = body->arena;
    Function *finder = add_function(program, FUNCTION_LIBRARY,
                                    arena_format(arena, "view_by_%s", monoid.reduce->name),
                                    body->builder.location);
    finder->monoid = monoid;
    finder->result = pointer_type;
    Expression *reducer =
        make_variable(arena, add_parameter(arena, finder, "reducer", pointer_type));
    Expression *size = make_variable(arena, add_parameter(arena, finder, "size", ulong_type));
    Expression *slack = make_variable(arena, add_parameter(arena, finder, "slack", ulong_type));
    Body inner = *body;
    inner.builder = start_building(arena, finder);
    Builder *builder = &inner.builder;
    Expression *view = call_library(&inner, "find_view", ARGUMENTS(builder, reducer));
    Block *missing = new_block(builder), *found = new_block(builder);
    build_branch(builder, view, found, missing);
    builder->block = missing;
    Expression *reduce = function_address(body->lifter, monoid.reduce);
    build_assign(
        builder, view,
        call_library(&inner, "add_view", ARGUMENTS(builder, reducer, reduce, size, slack)));
    build_call(builder, monoid.identity, ARGUMENTS(builder, view));
    build_fall_into(builder, found);
    build_return(builder, view);
    return finder;
}

Place view_place(Body *body, CXCursor declaration, Place variable)
{
    Monoid monoid = find_monoid(body, declaration);
    if (!monoid.reduce)
        return variable;
    Builder *builder = &body->builder;
    Expression *size =
        make_convert(body->arena, ulong_type, size_of(body, variable.type, declaration));
    Expression *slack = make_integer(body->arena, ulong_type, extra_alignment(body, declaration));
    return (Place){.type = variable.type,
                   .address = build_call(builder, view_finder(body, monoid),
                                         ARGUMENTS(builder, variable.address, size, slack))};
}
