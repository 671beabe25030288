// An inlet without its keyword is one of gcc's nested functions. Clang has none, so for it
//
//     inlet void add(int x) { sum += x; }
//
// becomes a block, which reaches the outer variables through pointers and so needs no library:
//
//     __typeof__(sum) *p = &sum; __auto_type add = ^void (int x) { (*p) += x; };
//
// One that calls itself is declared first, and reaches itself in the same way.
#include "frontend/lifter.h"
#include "source/lexer.h"

typedef struct {
    Lifter *lifter;
    size_t keyword, name;
    TokenRange body;
    TextList captured;
} Inlet;

static void replace(const Inlet *inlet, size_t token, const char *text)
{
    LIST_PUSH(inlet->lifter->arena, inlet->lifter->program->elision, (Edit){token, text});
}

static const char *pointer_name(const Inlet *inlet, const char *variable)
{
    return arena_format(inlet->lifter->arena, "clunk_%s_in_%zu", variable, inlet->keyword);
}

static enum CXChildVisitResult capture_use(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Inlet *inlet = data;
    Lifter *lifter = inlet->lifter;
    const Syntax *syntax = lifter->syntax;
    TokenRange tokens = tokens_of(syntax, cursor);
    if (tokens.last < inlet->body.first || tokens.first > inlet->body.last)
        return CXChildVisit_Continue;
    CXCursor variable = clang_getCursorReferenced(cursor);
    if (cursor.kind != CXCursor_DeclRefExpr || clang_Cursor_hasVarDeclGlobalStorage(variable) != 0)
        return CXChildVisit_Recurse;
    const char *name = spelling_of(syntax, variable);
    size_t declared = name_token(syntax, variable);
    // parser_text.c repeats some expressions where they have no tokens of their own.
    if (declared > inlet->name || !same_text(token_text(syntax, tokens.first), name))
        return CXChildVisit_Continue;
    if (!contains_text(&inlet->captured, name))
        LIST_PUSH(lifter->arena, inlet->captured, name);
    replace(inlet, tokens.first, arena_format(lifter->arena, "(*%s)", pointer_name(inlet, name)));
    return CXChildVisit_Continue;
}

static const char *declaration_text(const Inlet *inlet)
{
    const char *text = "";
    for (size_t token = inlet->keyword + 1; token < inlet->body.first; token++)
        text = arena_format(inlet->lifter->arena, token == inlet->name ? "%s(^%s)" : "%s%s ", text,
                            token_text(inlet->lifter->syntax, token));
    return text;
}

static void rewrite_inlet(Lifter *lifter, size_t keyword)
{
    const MarkedTokens *marked = &lifter->syntax->marked;
    const Token *tokens = marked->tokens.items;
    Inlet inlet = {lifter, keyword, .name = keyword};
    while (tokens[inlet.name].kind != TOKEN_END && !token_is(marked, inlet.name + 1, "("))
        inlet.name++;
    inlet.body.first = closing_bracket(tokens, inlet.name + 1) + 1;
    inlet.body.last = closing_bracket(tokens, inlet.body.first);
    clang_visitChildren(clang_getTranslationUnitCursor(lifter->syntax->unit), capture_use, &inlet);

    const char *pointers = "";
    FOR_EACH (name, inlet.captured)
        pointers = arena_format(lifter->arena, "%s__typeof__(%s) *%s = &%s; ", pointers, name,
                                pointer_name(&inlet, name), name);
    const char *own = tokens[inlet.name].text;
    replace(&inlet, keyword,
            contains_text(&inlet.captured, own)
                ? arena_format(lifter->arena, "__extension__ %s; %s%s = __extension__ ^",
                               declaration_text(&inlet), pointers, own)
                : arena_format(lifter->arena, "%s__extension__ __auto_type %s = ^", pointers, own));
    replace(&inlet, inlet.name, "");
    replace(&inlet, inlet.body.last, "};");
}

void rewrite_inlets_as_blocks(Lifter *lifter, bool is_serial)
{
    FOR_EACH (function, lifter->program->functions)
        if (function->kind == FUNCTION_INLET && function->file == 0 &&
            (is_serial || function->host->outline->obstacle))
            rewrite_inlet(lifter, function->host->header.first);
}
