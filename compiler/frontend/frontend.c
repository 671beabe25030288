#include "frontend/frontend.h"

#include "frontend/lifter.h"
#include "ir/tidy.h"

#include <string.h>

static enum CXChildVisitResult find_revealing_cast(CXCursor cursor, CXCursor parent,
                                                   CXClientData data)
{
    (void)parent;
    Lifter *lifter = data;
    if (cursor.kind == CXCursor_CStyleCastExpr)
        lifter->reveals_addresses |=
            convert_type(&lifter->types, clang_getCursorType(cursor))->kind == C_NUMBER &&
            is_data_pointer(
                decay(lifter->arena, convert_type(&lifter->types, clang_getCursorType(last_child(
                                                                      lifter->syntax, cursor)))));
    return CXChildVisit_Recurse;
}

static void scan_declarations(Lifter *lifter)
{
    const Syntax *syntax = lifter->syntax;
    CursorList declarations = children_of(syntax, clang_getTranslationUnitCursor(syntax->unit));
    FOR_EACH (declaration, declarations) {
        is_reducer(lifter, declaration);
        if (declaration.kind != CXCursor_FunctionDecl)
            continue;
        map_set_text(lifter->arena, &lifter->function_declarations,
                     spelling_of(syntax, declaration), &declarations.items[declaration_index]);
        const Token *name = &syntax->marked.tokens.items[name_token(syntax, declaration)];
        if (clang_isCursorDefinition(declaration) && !name->in_system_header) {
            function_for(lifter, declaration);
            clang_visitChildren(declaration, find_revealing_cast, lifter);
        }
    }
}

// A reducer that is not simply a variable may be used anywhere without our noticing.
static void keep_everything_on_host(Lifter *lifter, Location reducer)
{
    FOR_EACH (function, lifter->program->functions)
        if (!function->obstacle.reason && function->blocks.count)
            function->obstacle =
                (Obstacle){.reason = "a device supports a reducer only as a variable of its own",
                           .location = reducer};
}

static void check_keywords(Lifter *lifter)
{
    static const char *const complaints[] = {
        [KEYWORD_SPAWN] = ("a spawn must be a statement, the whole right side of an assignment or "
                           "initializer, or the first argument of an inlet"),
        [KEYWORD_SYNC] = "a sync must be a statement",
        [KEYWORD_SCOPE] = "cilk_scope must be followed by a statement",
        [KEYWORD_FOR] = "cilk_for is not supported here",
        [KEYWORD_INLET] = "an inlet must be defined inside a function",
        [KEYWORD_ABORT] = "abort must be a statement",
        [KEYWORD_IGNORED] = NULL};
    const MarkedTokens *marked = &lifter->syntax->marked;
    FOR_EACH (token, marked->tokens) {
        Keyword keyword = marked->keywords[token_index];
        if (!keyword)
            continue;
        LIST_PUSH(lifter->arena, lifter->program->elision,
                  (Edit){token_index, elided_spelling(keyword)});
        if (lifter->is_matched[token_index])
            continue;
        if (keyword == KEYWORD_REDUCER)
            keep_everything_on_host(lifter, token.location);
        else if (complaints[keyword])
            report_error(lifter->diagnostics, token.location, "%s", complaints[keyword]);
    }
}

static Program *lift_syntax(Syntax *syntax, Diagnostics *diagnostics)
{
    Arena *arena = syntax->arena;
    Lifter lifter = {.arena = arena,
                     .diagnostics = diagnostics,
                     .syntax = syntax,
                     .program = NEW(arena, Program),
                     .types = {.arena = arena},
                     .is_matched = NEW_ARRAY(arena, bool, syntax->marked.tokens.count)};
    lifter.program->arena = arena;
    scan_declarations(&lifter);
    FOR_EACH (definition, lifter.unlifted)
        lift_definition(&lifter, definition);
    define_dispatchers(&lifter);
    check_reducer_typedefs(&lifter);
    check_keywords(&lifter);
    FOR_EACH (function, lifter.program->functions)
        tidy_blocks(arena, function);
    return lifter.program;
}

Program *lift_program(Arena *arena, Diagnostics *diagnostics, const TokenStream *stream,
                      const TextList *parser_options)
{
    unsigned earlier_errors = diagnostics->error_count;
    Syntax syntax = {.arena = arena, .marked = mark_tokens(arena, stream)};
    Program *program = NULL;
    if (parse_syntax(&syntax, diagnostics, parser_options))
        program = lift_syntax(&syntax, diagnostics);
    dispose_syntax(&syntax);
    if (!program || diagnostics->error_count > earlier_errors)
        return NULL;
    FOR_EACH (option, *parser_options)
        program->signed_overflow_wraps |= strcmp(option, "-fwrapv") == 0;
    return program;
}
