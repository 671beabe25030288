// Describes the definitions and inlets of which the host's code makes further C functions.
#include "frontend/host/type_text.h"
#include "source/lexer.h"

#include <string.h>

// Leaves the result's type NULL unless all can be spelled.
static void describe_signature(Body *body, HostForm *form, CXType result, CursorList parameters)
{
    form->result_type = spell_value_type(body, result);
    FOR_EACH (parameter, parameters) {
        const char *type =
            spell_decayed_type(&(TypeScope){.body = body}, clang_getCursorType(parameter));
        const char *name = spelling_of(body->syntax, parameter);
        LIST_PUSH(body->arena, form->parameters, (Parameter){type, name});
        if (!type || !*name)
            form->result_type = NULL;
    }
}

// Those that decide how the code in it is compiled.
static const char *code_attributes(const Syntax *syntax, CXCursor definition)
{
    static const char *const stems[] = {"target", "optimize", "no_sanitize"};
    const char *text = "";
    CursorList children = children_of(syntax, definition);
    FOR_EACH (child, children) {
        if (!clang_isAttribute(child.kind))
            continue;
        const char *attribute = spell_attribute(syntax, child);
        for (size_t i = 0; i < COUNT_OF(stems); i++)
            if (strstr(token_text(syntax, name_token(syntax, child)), stems[i]))
                text = arena_format(syntax->arena, "%s%s ", text, attribute + 1);
    }
    return text;
}

// No compiler copies a function that may return twice, or whose labels have addresses.
static bool forbids_inlining(const Token *token)
{
    static const char *const stems[] = {"setjmp", "vfork", "getcontext", "__builtin_longjmp",
                                        "__builtin_apply"};
    for (size_t i = 0; token->kind == TOKEN_IDENTIFIER && i < COUNT_OF(stems); i++)
        if (strstr(token->text, stems[i]))
            return true;
    return same_text(token->text, "&&") && token[-1].kind == TOKEN_PUNCTUATOR &&
           strchr("=({,?:", *token[-1].text);
}

static void describe_tokens(Body *body, Function *function)
{
    const MarkedTokens *marked = &body->syntax->marked;
    HostForm *form = function->host;
    for (size_t token = function->tokens.first; token < function->tokens.last; token++) {
        if (marked->keywords[token] == KEYWORD_SYNCHED)
            LIST_PUSH(body->arena, form->synched_tests, token);
        if (marked->keywords[token] == KEYWORD_ABORT)
            LIST_PUSH(body->arena, form->aborts, token);
        form->can_be_inlined &= !forbids_inlining(&marked->tokens.items[token]);
    }
}

static size_t find_inline_keyword(Body *body, CXCursor definition)
{
    const Syntax *syntax = body->syntax;
    if (clang_getCursorLinkage(definition) != CXLinkage_External ||
        has_attribute(syntax, definition, "always_inline") ||
        has_attribute(syntax, definition, "gnu_inline"))
        return 0;
    for (size_t i = first_token(syntax, definition); i < name_token(syntax, definition); i++)
        if (token_is(&syntax->marked, i, "inline") || token_is(&syntax->marked, i, "__inline") ||
            token_is(&syntax->marked, i, "__inline__"))
            return i;
    return 0;
}

// They can call each other, so either all leave the function or none does.
static void describe_inlet_uses(Body *body, CXCursor definition)
{
    const MarkedTokens *marked = &body->syntax->marked;
    Function *function = body->builder.function;
    Outline verdict = {0};
    Uses uses = find_uses(body, definition);
    FOR_EACH (use, uses) {
        Function *inlet =
            find_by_token(&body->lifter->inlets, name_token(body->syntax, use.declaration));
        if (inlet && token_is(marked, use.token + 1, "("))
            LIST_PUSH(body->arena, inlet->host->calls, use.token);
        else if (inlet)
            verdict = (Outline){.obstacle = "the address of an inlet is taken here",
                                .obstacle_location = token_location(body->syntax, use.token)};
    }
    FunctionList inlets = function->host->inlets;
    FOR_EACH (inlet, inlets)
        if (inlet->host->outline->obstacle)
            verdict = *inlet->host->outline;
    FOR_EACH (inlet, inlets) {
        inlet->host->outline->obstacle = verdict.obstacle;
        inlet->host->outline->obstacle_location = verdict.obstacle_location;
    }
    function->host->can_be_inlined &= !verdict.obstacle;
}

void describe_definition(Body *body, CXCursor definition)
{
    Function *function = body->builder.function;
    if (!function->spawns && !body->inlets.entries)
        return;
    HostForm *form = function->host;
    CursorList parameters = {0};
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++)
        LIST_PUSH(body->arena, parameters, clang_Cursor_getArgument(definition, (unsigned)i));
    describe_signature(body, form, clang_getCursorResultType(definition), parameters);
    form->attributes = code_attributes(body->syntax, definition);
    form->can_be_inlined = form->result_type && !*form->attributes && !function->is_variadic &&
                           !same_text(function->name, "main");
    form->inline_keyword = find_inline_keyword(body, definition);
    describe_tokens(body, function);
    if (body->inlets.entries)
        describe_inlet_uses(body, definition);
}

// The block holds a declaration for each parameter, then the body (see parser_text.c).
void describe_inlet(Body *outer, Function *inlet, CXCursor declaration, CXCursor block)
{
    const Syntax *syntax = outer->syntax;
    HostForm *form = inlet->host;
    form->name = name_token(syntax, declaration);
    LIST_PUSH(outer->arena, definition_of(outer)->host->inlets, inlet);
    set_by_token(outer, &outer->lifter->inlets, form->name, inlet);
    CursorList parts = children_of(syntax, block), parameters = {0};
    FOR_EACH (part, parts)
        if (part.kind == CXCursor_DeclStmt && last_child(syntax, part).kind == CXCursor_VarDecl)
            LIST_PUSH(outer->arena, parameters, last_child(syntax, part));
    CXType signature = clang_getPointeeType(clang_getCursorType(declaration));
    describe_signature(outer, form, clang_getResultType(signature), parameters);

    Outline *outline = describe_outline(outer, inlet, block, clang_getNullCursor());
    outline->tokens = tokens_of(syntax, LIST_LAST(parts));
    form->header = (TokenRange){first_token(syntax, declaration) - 1, outline->tokens.first - 1};
    if (!form->result_type) {
        outline->obstacle = "this inlet has a type that cannot be named outside its function";
        outline->obstacle_location = inlet->location;
    }
}
