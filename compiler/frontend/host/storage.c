// Lists a definition's objects on the stack, and its copies of records, for the race detector.
#include "frontend/lifter.h"

typedef struct {
    Body *body;
    StackUse *storage;
    Map addressed; // By the token of the name's declaration.
} Surveyor;

// Unlike type_of, these two can be asked of any expression, such as the name of a builtin.
static bool is_array(CXCursor cursor)
{
    return clang_getArrayElementType(clang_getCanonicalType(clang_getCursorType(cursor))).kind !=
           CXType_Invalid;
}

static bool is_record(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor)).kind == CXType_Record;
}

static void note_address(Surveyor *surveyor, CXCursor place)
{
    Body *body = surveyor->body;
    place = skip_wrappers(body->syntax, place);
    if (place.kind == CXCursor_DeclRefExpr) {
        size_t token = name_token(body->syntax, clang_getCursorReferenced(place));
        set_by_token(body, &surveyor->addressed, token, surveyor);
    } else if (place.kind == CXCursor_CompoundLiteralExpr) {
        LIST_PUSH(body->arena, surveyor->storage->literals, tokens_of(body->syntax, place));
    } else if (place.kind == CXCursor_MemberRefExpr || place.kind == CXCursor_ArraySubscriptExpr) {
        CXCursor whole = skip_wrappers(body->syntax, children_of(body->syntax, place).items[0]);
        if (is_array(whole) || is_record(whole))
            note_address(surveyor, whole);
    }
}

// An array that is only indexed gives its address to nobody.
static bool takes_address(Body *body, CXCursor cursor, CXCursor parent)
{
    if (clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_AddrOf)
        return true;
    return parent.kind != CXCursor_ArraySubscriptExpr && is_implicit_cast(body->syntax, cursor) &&
           is_array(last_child(body->syntax, cursor));
}

// parser_text.c repeats some expressions where they have no tokens of their own, so these functions
// check the tokens round them.
static void note_call(Surveyor *surveyor, CXCursor call, CXCursor parent)
{
    Body *body = surveyor->body;
    const MarkedTokens *marked = &body->syntax->marked;
    StackUse *storage = surveyor->storage;
    TokenRange tokens = tokens_of(body->syntax, call);
    if (token_is(marked, tokens.first, "__builtin_alloca") ||
        token_is(marked, tokens.first, "alloca"))
        LIST_PUSH(body->arena, storage->allocas, tokens.first);
    if (is_assignment(parent) && token_is(marked, tokens.first - 1, "=") && is_record(call))
        LIST_PUSH(body->arena, storage->passed_records, tokens);
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        CXCursor place = skip_wrappers(body->syntax, argument);
        tokens = tokens_of(body->syntax, argument);
        if (is_record(place) && is_place_syntax(place) &&
            place.kind != CXCursor_CompoundLiteralExpr &&
            token_is(marked, tokens.first - 1, i ? "," : "("))
            LIST_PUSH(body->arena, storage->passed_records, tokens);
    }
}

static void note_declarations(Surveyor *surveyor, CXCursor statement, CXCursor parent)
{
    const Syntax *syntax = surveyor->body->syntax;
    TokenRange tokens = tokens_of(syntax, statement);
    CursorList declarations = children_of(syntax, statement);
    FOR_EACH (declaration, declarations)
        if (declaration.kind == CXCursor_VarDecl && token_is(&syntax->marked, tokens.last, ";") &&
            !clang_Cursor_hasVarDeclGlobalStorage(declaration))
            LIST_PUSH(syntax->arena, surveyor->storage->variables,
                      (StackVariable){name_token(syntax, declaration), tokens,
                                      .is_in_header = parent.kind == CXCursor_ForStmt});
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Surveyor *surveyor = data;
    if (cursor.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(cursor))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_DeclStmt)
        note_declarations(surveyor, cursor, parent);
    else if (cursor.kind == CXCursor_CallExpr)
        note_call(surveyor, cursor, parent);
    else if (takes_address(surveyor->body, cursor, parent))
        note_address(surveyor, last_child(surveyor->body->syntax, cursor));
    return CXChildVisit_Recurse;
}

void describe_storage(Body *body, CXCursor definition, CXCursor statement)
{
    Surveyor surveyor = {.body = body, .storage = &body->builder.function->host->storage};
    StackUse *storage = surveyor.storage;
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++) {
        CXCursor parameter = clang_Cursor_getArgument(definition, (unsigned)i);
        LIST_PUSH(body->arena, storage->variables,
                  (StackVariable){.name = name_token(body->syntax, parameter)});
    }
    clang_visitChildren(statement, visit, &surveyor);
    FOR_EACH (variable, storage->variables)
        storage->variables.items[variable_index].is_addressed =
            find_by_token(&surveyor.addressed, variable.name) != NULL;
}
