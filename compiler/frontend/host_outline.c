// Finds what a statement needs in order to be a C function of its own on the host: the variables of
// the function around it, and that function's types and block-scope declarations.
#include "frontend/type_text.h"
#include "source/lexer.h"

#include <stdlib.h>

#define ANY_POINTER "const volatile void *"

typedef struct {
    TypeScope scope; // First, so that its callbacks can find the rest.
    const Function *function;
    Outline *outline;
    Map known;      // By token, the binding's index.
    Capture lvalue; // Whose type is being spelled.
} Outliner;

static void obstruct(Outliner *outliner, CXCursor declaration, const char *complaint)
{
    Body *body = outliner->scope.body;
    Outline *outline = outliner->outline;
    if (outline->obstacle)
        return;
    outline->obstacle =
        arena_format(body->arena, "'%s' %s", spelling_of(body->syntax, declaration), complaint);
    outline->obstacle_location = location_of(body->syntax, declaration);
}

// Returns the binding's index, and whether it is new. The list may move.
static size_t find_binding(Outliner *outliner, CXCursor declaration, bool *is_new)
{
    Body *body = outliner->scope.body;
    Outline *outline = outliner->outline;
    size_t token = name_token(body->syntax, declaration);
    const size_t *known = find_by_token(&outliner->known, token);
    *is_new = !known;
    if (known)
        return *known;
    size_t *index = NEW(body->arena, size_t);
    *index = outline->bindings.count;
    set_by_token(body, &outliner->known, token, index);
    LIST_PUSH(body->arena, outline->bindings,
              (Binding){.name = spelling_of(body->syntax, declaration), .token = token});
    return *index;
}

static void bind_use(Outliner *outliner, Use use);

static bool is_tag(CXCursor declaration)
{
    return declaration.kind == CXCursor_StructDecl || declaration.kind == CXCursor_UnionDecl ||
           declaration.kind == CXCursor_EnumDecl;
}

// With the attributes after its brace.
static const char *definition_text(const Syntax *syntax, CXCursor definition)
{
    TokenRange tokens = tokens_of(syntax, definition);
    while (token_is(&syntax->marked, tokens.last + 1, "__attribute__"))
        tokens.last = closing_bracket(syntax->marked.tokens.items, tokens.last + 2);
    const char *text = "";
    for (size_t token = tokens.first; token <= tokens.last; token++)
        if (!syntax->marked.keywords[token])
            text = arena_format(syntax->arena, "%s %s", text, token_text(syntax, token));
    return text + 1;
}

static void bind_members(Outliner *outliner, CXCursor definition)
{
    Body *body = outliner->scope.body;
    TokenRange tokens = tokens_of(body->syntax, definition);
    Uses uses = find_uses(body, definition);
    FOR_EACH (use, uses) {
        if (range_holds(tokens, name_token(body->syntax, use.declaration)) ||
            !is_in_definition(body, use.declaration))
            continue;
        if (use.declaration.kind == CXCursor_VarDecl || use.declaration.kind == CXCursor_ParmDecl)
            obstruct(outliner, use.declaration, "is a part of a type that is declared here");
        else
            bind_use(outliner, use);
    }
}

// The size fails to agree if a pragma in the function has changed the layout.
static const char *repeat_definition(Outliner *outliner, CXCursor definition, const char *name)
{
    Body *body = outliner->scope.body;
    bind_members(outliner, definition);
    bool is_nameless = after_prefix(name, "clunk_") != NULL;
    return arena_format(body->arena, "%s%s %s; CLUNK_CHECK_SIZE(%s, %lld);",
                        is_nameless ? "typedef " : "", definition_text(body->syntax, definition),
                        is_nameless ? name : "", name,
                        clang_Type_getSizeOf(clang_getCursorType(definition)));
}

static const char *name_local_type(TypeScope *scope, CXCursor declaration)
{
    Outliner *outliner = (Outliner *)scope;
    const Syntax *syntax = scope->body->syntax;
    Arena *arena = scope->body->arena;
    size_t token = name_token(syntax, declaration);
    bool has_tag = !token_is(&syntax->marked, token, tag_keyword(declaration));
    const char *name =
        has_tag ? arena_format(arena, "%s %s", tag_keyword(declaration), token_text(syntax, token))
                : arena_format(arena, "clunk_type_%zu", token);
    CXCursor definition = clang_getCursorDefinition(declaration);
    bool is_defined = !clang_Cursor_isNull(definition) &&
                      name_token(syntax, definition) < outliner->outline->tokens.first;
    CXCursor around = clang_getCursorLexicalParent(definition);
    if (is_defined && is_tag(around))
        return name_local_type(scope, clang_getCanonicalCursor(around)) && has_tag ? name : NULL;
    if (token < definition_of(scope->body)->tokens.first)
        return NULL;

    bool is_new;
    size_t index = find_binding(outliner, is_defined ? definition : declaration, &is_new);
    if (is_new) {
        const char *text = is_defined ? repeat_definition(outliner, definition, name)
                                      : arena_format(arena, "%s;", name);
        outliner->outline->bindings.items[index].name = name;
        outliner->outline->bindings.items[index].repetition = text;
        outliner->outline->repeats_records |= declaration.kind != CXCursor_EnumDecl;
    }
    return name;
}

static const char *name_length(TypeScope *scope, unsigned depth)
{
    Outliner *outliner = (Outliner *)scope;
    Arena *arena = scope->body->arena;
    Capture array = outliner->lvalue;
    while (depth--)
        array.prefix = arena_format(arena, "*%s", array.prefix);
    LIST_PUSH(arena, outliner->outline->arrays, array);
    return arena_format(arena, "clunk_in->clunk_length_%zu", outliner->outline->arrays.count - 1);
}

static const char *spell_declared_type(Outliner *outliner, CXCursor declaration)
{
    Body *body = outliner->scope.body;
    const char *name = spelling_of(body->syntax, declaration);
    Capture outer = outliner->lvalue;
    outliner->lvalue =
        declaration.kind == CXCursor_TypedefDecl
            ? (Capture){.prefix = "*", .name = arena_format(body->arena, "(%s *)0", name)}
            : (Capture){"", name, name_token(body->syntax, declaration), false};
    CXType type = clang_getCursorType(declaration);
    const char *text = declaration.kind == CXCursor_ParmDecl
                           ? spell_decayed_type(&outliner->scope, type)
                           : spell_type(&outliner->scope, type);
    outliner->lvalue = outer;
    if (!text)
        obstruct(outliner, declaration, "has a type that cannot be named outside its function");
    return text ? text : "";
}

static void repeat_declaration(Outliner *outliner, CXCursor declaration, const char *storage)
{
    bool is_new;
    size_t index = find_binding(outliner, declaration, &is_new);
    if (!is_new)
        return;
    const char *type = spell_declared_type(outliner, declaration);
    Binding *binding = &outliner->outline->bindings.items[index];
    binding->repetition =
        arena_format(outliner->scope.body->arena, "%s %s %s;", storage, type, binding->name);
}

static bool can_be_copied(Outliner *outliner, Use use)
{
    Body *body = outliner->scope.body;
    size_t token = name_token(body->syntax, use.declaration);
    if (find_by_token(&body->lifter->inlets, token))
        return true;
    const CType *type = type_of(body, use.declaration);
    if (use.declaration.kind == CXCursor_ParmDecl)
        type = decay(body->arena, type);
    return outliner->function->kind != FUNCTION_INLET && use.kind == USE_READ && !type->is_atomic &&
           !type->is_volatile &&
           (type->kind == C_NUMBER || type->kind == C_BOOL || type->kind == C_POINTER) &&
           !find_by_token(body->addressed, token) &&
           clang_Cursor_hasVarDeclGlobalStorage(use.declaration) != 1 &&
           !is_reducer(body->lifter, use.declaration);
}

// An inlet's name stands for the address of its closure.
static Binding *bind_variable(Outliner *outliner, CXCursor declaration)
{
    Body *body = outliner->scope.body;
    bool is_new;
    size_t index = find_binding(outliner, declaration, &is_new);
    if (is_new) {
        bool is_inlet = find_by_token(&body->lifter->inlets, name_token(body->syntax, declaration));
        const char *type = is_inlet ? "void *" : spell_declared_type(outliner, declaration);
        const char *value =
            is_inlet ? type : spell_value_type(body, clang_getCursorType(declaration));
        CKind kind = type_of(body, declaration)->kind;
        Binding *binding = &outliner->outline->bindings.items[index];
        binding->type = type;
        binding->field_type = value ? value : ANY_POINTER;
        binding->is_arithmetic = kind == C_NUMBER || kind == C_BOOL;
        if (clang_getCursorTLSKind(declaration) != CXTLS_None)
            obstruct(outliner, declaration, "is thread-local, and declared in the function");
    }
    return &outliner->outline->bindings.items[index];
}

static void bind_variable_use(Outliner *outliner, Use use)
{
    const Syntax *syntax = outliner->scope.body->syntax;
    Binding *binding = bind_variable(outliner, use.declaration);
    if (!can_be_copied(outliner, use)) {
        binding->is_shared = true;
        binding->field_type = ANY_POINTER;
    }
    // parser_text.c repeats some expressions where they have no tokens of their own.
    if (same_text(token_text(syntax, use.token), binding->name))
        LIST_PUSH(syntax->arena, binding->uses, use.token);
}

// A call declares an unknown function or a builtin where it stands.
static bool is_declared_in_block(const Body *body, CXCursor function)
{
    size_t token = name_token(body->syntax, function);
    return token > definition_of(body)->tokens.first && first_token(body->syntax, function) < token;
}

static void bind_use(Outliner *outliner, Use use)
{
    Body *body = outliner->scope.body;
    CXCursor declaration = use.declaration;
    if (declaration.kind == CXCursor_EnumConstantDecl)
        declaration = clang_getCursorSemanticParent(declaration);
    if (is_tag(declaration))
        declaration = clang_getCanonicalCursor(declaration);
    if (!is_in_definition(body, declaration) ||
        name_token(body->syntax, declaration) >= outliner->outline->tokens.first)
        return;
    if (is_tag(declaration)) {
        if (!name_local_type(&outliner->scope, declaration) &&
            use.declaration.kind != CXCursor_EnumConstantDecl)
            obstruct(outliner, declaration, "cannot be named outside its function");
    } else if (declaration.kind == CXCursor_TypedefDecl) {
        repeat_declaration(outliner, declaration, "typedef");
    } else if (declaration.kind == CXCursor_FunctionDecl) {
        if (is_declared_in_block(body, declaration))
            repeat_declaration(outliner, declaration, "extern");
    } else if (clang_Cursor_hasVarDeclExternalStorage(declaration)) {
        bool is_per_thread = clang_getCursorTLSKind(declaration) != CXTLS_None;
        repeat_declaration(outliner, declaration, is_per_thread ? "extern __thread" : "extern");
    } else if (find_by_token(&body->lifter->inlets, name_token(body->syntax, declaration)) !=
               outliner->function) {
        bind_variable_use(outliner, use);
    }
}

// The address of a shared variable is no constant.
static enum CXChildVisitResult check_static(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Outliner *outliner = data;
    if (cursor.kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclGlobalStorage(cursor) != 1)
        return CXChildVisit_Recurse;
    Body *body = outliner->scope.body;
    Uses uses = find_uses(body, cursor);
    FOR_EACH (use, uses)
        if (clang_Cursor_hasVarDeclGlobalStorage(use.declaration) == 1 &&
            find_by_token(&outliner->known, name_token(body->syntax, use.declaration)))
            obstruct(outliner, use.declaration, "is needed to initialise a static variable");
    return CXChildVisit_Continue;
}

static int compare_bindings(const void *a, const void *b)
{
    size_t first = ((const Binding *)a)->token, second = ((const Binding *)b)->token;
    return (first > second) - (first < second);
}

// The outlined function declares them all in one scope.
static void check_names(Body *body, Outline *outline)
{
    Map names = {0};
    FOR_EACH (binding, outline->bindings) {
        if (map_find_text(&names, binding.name) && !outline->obstacle) {
            outline->obstacle =
                arena_format(body->arena, "it needs two declarations of '%s'", binding.name);
            outline->obstacle_location = token_location(body->syntax, binding.token);
        }
        map_set_text(body->arena, &names, binding.name, outline);
    }
}

Outline *describe_outline(Body *outer, Function *function, CXCursor statement, CXCursor control)
{
    Outline *outline = function->host->outline = NEW(outer->arena, Outline);
    outline->tokens = function->tokens;
    Outliner outliner = {
        .scope = {outer, name_local_type, name_length}, .function = function, .outline = outline};
    if (!clang_Cursor_isNull(control))
        bind_variable(&outliner, control);
    Uses uses = find_uses(outer, statement);
    FOR_EACH (use, uses)
        bind_use(&outliner, use);
    if (!clang_Cursor_isNull(control))
        bind_variable(&outliner, control)->is_shared = false;
    clang_visitChildren(statement, check_static, &outliner);
    if (outline->bindings.count)
        qsort(outline->bindings.items, outline->bindings.count, sizeof(Binding), compare_bindings);
    check_names(outer, outline);
    return outline;
}
