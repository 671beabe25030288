// The address of a thread-local variable cannot go into a closure, since each thread has another.
// So one that an outline uses is defined again before its function, and all its uses go there.
#include "frontend/host/type_text.h"

static bool needs_its_function(Body *body, CXCursor cursor)
{
    Uses uses = find_uses(body, cursor);
    FOR_EACH (use, uses)
        if (is_in_definition(body, use.declaration))
            return true;
    return false;
}

// NULL if it cannot stand at file scope.
static const char *definition_text(Body *body, CXCursor declaration, const char *prefix)
{
    const Syntax *syntax = body->syntax;
    const char *type = spell_type(&(TypeScope){.body = body}, clang_getCursorType(declaration));
    CXCursor initializer = clang_Cursor_getVarDeclInitializer(declaration);
    bool is_initialized = !clang_Cursor_isNull(initializer);
    if (!type || (is_initialized && needs_its_function(body, declaration)))
        return NULL;
    return arena_format(body->arena, "static __thread%s %s %s%s%s%s",
                        spell_attributes(syntax, declaration), type, prefix,
                        spelling_of(syntax, declaration), is_initialized ? " =" : "",
                        is_initialized ? spell_tokens(syntax, tokens_of(syntax, initializer)) : "");
}

// They would keep to the original. Returns false if the host compiler may well see one.
static bool find_skipped_uses(Body *body, ThreadLocal *variable)
{
    TokenRange scope = {variable->token, definition_of(body)->tokens.last};
    FOR_EACH (name, body->lifter->unseen) {
        if (!range_holds(scope, name.tokens.end) ||
            !token_is(&body->syntax->marked, variable->token, name.text))
            continue;
        if (name.is_disputed)
            return false;
        LIST_PUSH(body->arena, variable->skipped_uses, name.raw);
    }
    return true;
}

bool hoist_thread_local(Body *body, CXCursor declaration)
{
    const Syntax *syntax = body->syntax;
    HostForm *form = definition_of(body)->host;
    ThreadLocal variable = {.token = name_token(syntax, declaration),
                            .start = first_token(syntax, declaration)};
    FOR_EACH (other, form->thread_locals)
        if (other.token == variable.token)
            return true;
    variable.prefix = arena_format(body->arena, "clunk_local_%zu_", variable.token);
    variable.definition = definition_text(body, declaration, variable.prefix);
    if (!variable.definition || !find_skipped_uses(body, &variable))
        return false;
    Uses uses = find_uses(body, body->lifter->definition);
    Map is_listed = {0};
    FOR_EACH (use, uses) {
        if (!clang_equalCursors(use.declaration, declaration) ||
            !token_is(&syntax->marked, use.token, token_text(syntax, variable.token)) ||
            find_by_token(&is_listed, use.token))
            continue;
        set_by_token(body, &is_listed, use.token, form);
        LIST_PUSH(body->arena, variable.uses, use.token);
    }
    LIST_PUSH(body->arena, form->thread_locals, variable);
    return true;
}
