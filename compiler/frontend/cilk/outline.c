// Makes a function out of a statement. The variables that it uses from outside become parameters:
// by value if it only reads them and nothing else can write them meanwhile, otherwise by address.
#include "frontend/lifter.h"

typedef struct {
    Body *body;
    Uses uses;
} UseFinder;

static UseKind use_by(CXCursor parent)
{
    // Without a cast between them, these only ask for its type.
    if (parent.kind == CXCursor_UnexposedExpr || parent.kind == CXCursor_UnaryExpr ||
        parent.kind == CXCursor_CStyleCastExpr || clang_isDeclaration(parent.kind))
        return USE_READ;
    if (is_assignment(parent) || is_increment(parent))
        return USE_ASSIGN;
    return clang_getCursorUnaryOperatorKind(parent) == CXUnaryOperator_AddrOf ? USE_ADDRESS
                                                                              : USE_OTHER;
}

static enum CXChildVisitResult find_use(CXCursor cursor, CXCursor parent, CXClientData data)
{
    UseFinder *finder = data;
    CXCursor inner = skip_parentheses(finder->body->syntax, cursor);
    if (inner.kind != CXCursor_DeclRefExpr && inner.kind != CXCursor_TypeRef)
        return CXChildVisit_Recurse;
    size_t token = name_token(finder->body->syntax, inner);
    LIST_PUSH(finder->body->arena, finder->uses,
              (Use){clang_getCursorReferenced(inner), use_by(parent), token});
    // A selection also has the operands that it does not choose.
    Uses others = find_uses(finder->body, cursor);
    FOR_EACH (other, others)
        if (other.token != token)
            LIST_PUSH(finder->body->arena, finder->uses, other);
    return CXChildVisit_Continue;
}

Uses find_uses(Body *body, CXCursor statement)
{
    UseFinder finder = {.body = body};
    clang_visitChildren(statement, find_use, &finder);
    return finder.uses;
}

typedef struct {
    Body *body;
    Map *addressed;
} Sharing;

// A spawned statement assigns through an address, and may do so while a sibling waits for it.
static enum CXChildVisitResult share_assigned(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const Sharing *sharing = data;
    const Syntax *syntax = sharing->body->syntax;
    size_t first = first_token(syntax, cursor), token = first;
    while (token && syntax->marked.keywords[token - 1] == KEYWORD_SCOPE)
        token--;
    if (!token || syntax->marked.keywords[token - 1] != KEYWORD_SPAWN ||
        skip_wrappers(syntax, cursor).kind == CXCursor_CallExpr)
        return CXChildVisit_Recurse;
    Uses uses = find_uses(sharing->body, cursor);
    FOR_EACH (use, uses)
        if (use.kind == USE_ASSIGN && name_token(syntax, use.declaration) < first)
            set_by_token(sharing->body, sharing->addressed, name_token(syntax, use.declaration),
                         sharing->addressed);
    return CXChildVisit_Recurse;
}

static void add_access(Body *body, size_t declaration, size_t token)
{
    IndexList *tokens = find_by_token(body->accesses, declaration);
    if (!tokens)
        set_by_token(body, body->accesses, declaration, tokens = NEW(body->arena, IndexList));
    LIST_PUSH(body->arena, *tokens, token);
}

void survey_variables(Body *body, CXCursor function_body)
{
    body->addressed = NEW(body->arena, Map);
    body->accesses = NEW(body->arena, Map);
    Uses uses = find_uses(body, function_body);
    FOR_EACH (use, uses) {
        size_t declaration = name_token(body->syntax, use.declaration);
        if (use.kind == USE_ADDRESS)
            set_by_token(body, body->addressed, declaration, body->addressed);
        else if (use.kind != USE_OTHER &&
                 token_is(&body->syntax->marked, use.token, token_text(body->syntax, declaration)))
            add_access(body, declaration, use.token);
    }
    clang_visitChildren(function_body, share_assigned, &(Sharing){body, body->addressed});
}

bool assigns_variable(Body *body, CXCursor statement, CXCursor declaration)
{
    Uses uses = find_uses(body, statement);
    FOR_EACH (use, uses)
        if (use.kind == USE_ASSIGN && clang_equalCursors(use.declaration, declaration))
            return true;
    return false;
}

static Variable *add_capture(Closure *closure, Arena *arena, Capture capture, const char *name,
                             Expression *argument)
{
    LIST_PUSH(arena, closure->function->captures, capture);
    LIST_PUSH(arena, closure->captures, argument);
    return add_parameter(arena, closure->function, name, argument->type);
}

// The sizes of variable-length arrays travel too. `lvalue` has the given type.
static const CType *capture_sizes(Closure *closure, Arena *arena, const CType *type, Capture lvalue)
{
    if (!type->is_variably_modified)
        return type;
    CType *copy = NEW(arena, CType);
    *copy = *type;
    Capture element = lvalue, size = lvalue;
    element.prefix = arena_format(arena, "*%s", lvalue.prefix);
    size.prefix = arena_format(arena, "sizeof %s", lvalue.prefix);
    copy->element = capture_sizes(closure, arena, type->element, element);
    if (type->size)
        copy->size = make_variable(arena, add_capture(closure, arena, size, "size", type->size));
    return copy;
}

static void capture_local(Body *outer, Body *inner, Closure *closure, CXCursor declaration,
                          bool by_address)
{
    Arena *arena = outer->arena;
    size_t token = name_token(outer->syntax, declaration);
    const Local *local = find_by_token(&outer->locals, token);
    Expression *argument = local->place.address;
    if (!by_address)
        argument = make_load(arena, local->place.type->ir, argument);
    Variable *parameter = add_capture(
        closure, arena, (Capture){by_address ? "&" : "", local->name, token, by_address},
        local->name, argument);
    if (!by_address)
        parameter->type = local->place.type->ir;
    bind_local(
        inner, declaration,
        capture_sizes(closure, arena, local->place.type, (Capture){"", local->name, token, false}),
        by_address ? make_variable(arena, parameter) : make_address(arena, parameter));
}

static void capture_typedef(Body *outer, Body *inner, Closure *closure, CXCursor declaration)
{
    size_t token = name_token(outer->syntax, declaration);
    const CType *type = find_by_token(&outer->typedefs, token);
    if (!type || find_by_token(&inner->typedefs, token))
        return;
    Capture lvalue = {
        .prefix = "*",
        .name = arena_format(outer->arena, "(%s *)0", spelling_of(outer->syntax, declaration))};
    set_by_token(inner, &inner->typedefs, token,
                 (void *)capture_sizes(closure, outer->arena, type, lvalue));
}

static bool must_be_shared(Body *body, Use use)
{
    size_t token = name_token(body->syntax, use.declaration);
    const CType *type = ((const Local *)find_by_token(&body->locals, token))->place.type;
    return use.kind != USE_READ || type->ir.kind == TYPE_BYTES || type->is_atomic ||
           find_by_token(body->addressed, token) || is_reducer(body->lifter, use.declaration);
}

Closure begin_outline(Body *outer, Body *inner, FunctionKind kind, CXCursor statement,
                      CXCursor copied)
{
    static const char *const suffixes[] = {[FUNCTION_LOOP] = "loop",
                                           [FUNCTION_LOOP_BODY] = "body",
                                           [FUNCTION_BLOCK] = "block",
                                           [FUNCTION_INLET] = "inlet"};
    Function *parent = outer->builder.function;
    TokenRange tokens = statement_tokens(outer->syntax, statement);
    const char *name = arena_format(outer->arena, "%s_%s", parent->name, suffixes[kind]);
    Closure closure = {.function = add_function(outer->lifter->program, kind, name,
                                                token_location(outer->syntax, tokens.first))};
    closure.function->parent = parent;
    *inner = begin_body(outer->lifter, closure.function, tokens);
    inner->addressed = outer->addressed;
    inner->accesses = outer->accesses;
    check_type_queries(inner, statement);

    if (!clang_Cursor_isNull(copied))
        capture_local(outer, inner, &closure, copied, false);
    // Those that must be shared go first, so that one use is enough to make it so.
    Uses uses = find_uses(outer, statement);
    for (int by_address = 1; by_address >= 0; by_address--)
        FOR_EACH (use, uses) {
            size_t token = name_token(outer->syntax, use.declaration);
            if (find_by_token(&outer->locals, token) && !find_by_token(&inner->locals, token) &&
                must_be_shared(outer, use) == by_address)
                capture_local(outer, inner, &closure, use.declaration, by_address);
        }
    FOR_EACH (use, uses)
        capture_typedef(outer, inner, &closure, use.declaration);
    return closure;
}
