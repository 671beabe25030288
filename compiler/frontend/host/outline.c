// Finds what a statement needs in order to be a C function of its own on the host: the variables of
// the function around it, and that function's types and block-scope declarations.
#include "frontend/host/type_text.h"
#include "source/lexer.h"

#include <stdlib.h>

#define ANY_POINTER "const volatile void *"

typedef struct {
    TypeScope scope; // First, so that its callbacks can find the rest.
    const Function *function;
    Outline *outline;
    Map known;       // By token, the binding's index.
    Capture lvalue;  // Whose type is being spelled.
    size_t spelled;  // The name of its declaration.
    Map outer_names; // From file scope, to the name of the last declaration whose type has them.
} Outliner;

static void obstruct_at(Outline *outline, Location location, const char *reason)
{
    if (outline->obstacle)
        return;
    outline->obstacle = reason;
    outline->obstacle_location = location;
}

static void obstruct(Outliner *outliner, CXCursor declaration, const char *complaint)
{
    Body *body = outliner->scope.body;
    obstruct_at(
        outliner->outline, location_of(body->syntax, declaration),
        arena_format(body->arena, "'%s' %s", spelling_of(body->syntax, declaration), complaint));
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
static void repeat_declaration(Outliner *outliner, CXCursor declaration, const char *storage);

static Uses find_all_uses(Body *body, CXCursor cursor)
{
    Uses uses = find_uses(body, cursor);
    add_uses_in_attributes(body, statement_tokens(body->syntax, cursor), &uses);
    return uses;
}

// With the attributes after its brace.
static const char *definition_text(const Syntax *syntax, CXCursor definition)
{
    TokenRange tokens = tokens_of(syntax, definition);
    while (token_is(&syntax->marked, tokens.last + 1, "__attribute__"))
        tokens.last = closing_bracket(syntax->marked.tokens.items, tokens.last + 2);
    return spell_tokens(syntax, tokens) + 1;
}

static void bind_members(Outliner *outliner, CXCursor definition)
{
    Body *body = outliner->scope.body;
    TokenRange tokens = tokens_of(body->syntax, definition);
    Uses uses = find_all_uses(body, definition);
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

// It is repeated under the packing that holds at the statement.
static void check_packing(Outliner *outliner, CXCursor definition)
{
    const Syntax *syntax = outliner->scope.body->syntax;
    for (size_t i = first_token(syntax, definition); i < outliner->outline->tokens.first; i++)
        if (after_prefix(token_text(syntax, i), "#pragma pack"))
            obstruct_at(outliner->outline, token_location(syntax, i),
                        "this changes the packing after a type that is needed");
}

static const char *repeat_definition(Outliner *outliner, CXCursor definition, const char *name)
{
    Body *body = outliner->scope.body;
    bind_members(outliner, definition);
    if (definition.kind != CXCursor_EnumDecl)
        check_packing(outliner, definition);
    bool is_nameless = after_prefix(name, "clunk_") != NULL;
    return arena_format(
        body->arena, "%s%s %s; __attribute__((__unused__)) CLUNK_CHECK_SIZE(%s, %lld);",
        is_nameless ? "typedef " : "", definition_text(body->syntax, definition),
        is_nameless ? name : "", name, clang_Type_getSizeOf(clang_getCursorType(definition)));
}

static const char *name_local_type(TypeScope *scope, CXCursor declaration)
{
    Outliner *outliner = (Outliner *)scope;
    const Syntax *syntax = scope->body->syntax;
    Arena *arena = scope->body->arena;
    size_t token = name_token(syntax, declaration);
    if (declaration.kind == CXCursor_TypedefDecl) {
        repeat_declaration(outliner, declaration, "typedef");
        return token_text(syntax, token);
    }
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

static void note_outer_name(TypeScope *scope, const char *name)
{
    Outliner *outliner = (Outliner *)scope;
    size_t *last = map_find_text(&outliner->outer_names, name);
    if (!last)
        map_set_text(scope->body->arena, &outliner->outer_names, name,
                     last = NEW(scope->body->arena, size_t));
    if (*last < outliner->spelled)
        *last = outliner->spelled;
}

static const char *spell_declared_type(Outliner *outliner, CXCursor declaration)
{
    Body *body = outliner->scope.body;
    const char *name = spelling_of(body->syntax, declaration);
    Capture outer = outliner->lvalue;
    size_t outer_spelled = outliner->spelled;
    outliner->spelled = name_token(body->syntax, declaration);
    outliner->lvalue =
        declaration.kind == CXCursor_TypedefDecl
            ? (Capture){.prefix = "*", .name = arena_format(body->arena, "(%s *)0", name)}
            : (Capture){"", name, name_token(body->syntax, declaration), false};
    CXType type = declaration.kind == CXCursor_TypedefDecl
                      ? clang_getTypedefDeclUnderlyingType(declaration)
                      : clang_getCursorType(declaration);
    const char *text = declaration.kind == CXCursor_ParmDecl
                           ? spell_decayed_type(&outliner->scope, type)
                           : spell_type(&outliner->scope, type);
    outliner->lvalue = outer;
    outliner->spelled = outer_spelled;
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
    Body *body = outliner->scope.body;
    const char *type = spell_declared_type(outliner, declaration), *attributes = "";
    if (declaration.kind == CXCursor_TypedefDecl && clang_Cursor_hasAttrs(declaration)) {
        attributes = spell_attributes(body->syntax, declaration);
        bind_members(outliner, declaration);
    }
    Binding *binding = &outliner->outline->bindings.items[index];
    binding->start = first_token(body->syntax, declaration);
    binding->repetition =
        arena_format(body->arena, "%s %s %s%s;", storage, type, binding->name, attributes);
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
    }
    return &outliner->outline->bindings.items[index];
}

static void bind_variable_use(Outliner *outliner, Use use)
{
    const Syntax *syntax = outliner->scope.body->syntax;
    Binding *binding = bind_variable(outliner, use.declaration);
    if (!can_be_copied(outliner, use)) {
        binding->is_shared = true;
        // clang takes a variable to be still unset after a call that gets it as a constant.
        CXType type = clang_getCanonicalType(clang_getCursorType(use.declaration));
        bool is_constant = clang_isConstQualifiedType(type) || clang_isRestrictQualifiedType(type);
        binding->field_type = is_constant ? ANY_POINTER : "volatile void *";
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
    } else if (clang_getCursorTLSKind(declaration) != CXTLS_None) {
        if (!hoist_thread_local(body, declaration))
            obstruct(outliner, declaration,
                     "is thread-local, and cannot be moved out of its function");
    } else if (find_by_token(&body->lifter->inlets, name_token(body->syntax, declaration)) !=
               outliner->function) {
        bind_variable_use(outliner, use);
    }
}

static bool is_in_sizeof(const Syntax *syntax, size_t token)
{
    do
        token--;
    while (token_is(&syntax->marked, token, "(") || token_is(&syntax->marked, token, "*"));
    return token_is(&syntax->marked, token, "sizeof");
}

// Text that clang has not seen is not edited, so it can use only what keeps its name and meaning.
static bool bind_unseen_use(Outliner *outliner, UnseenUse use, CXCursor control)
{
    const Syntax *syntax = outliner->scope.body->syntax;
    size_t token = name_token(syntax, use.declaration);
    if (token >= outliner->outline->tokens.first || clang_equalCursors(use.declaration, control))
        return true;
    if (!use.name->is_disputed)
        return false;
    bind_use(outliner, (Use){use.declaration, USE_READ, outliner->outline->tokens.last});
    const size_t *index = find_by_token(&outliner->known, token);
    if (!index)
        return use.declaration.kind != CXCursor_VarDecl;
    const Binding *binding = &outliner->outline->bindings.items[*index];
    bool is_constant = clang_isConstQualifiedType(clang_getCursorType(use.declaration));
    return binding->repetition ||
           (!binding->is_shared && (is_constant || !use.name->may_be_written));
}

static void bind_unseen_uses(Outliner *outliner, CXCursor control)
{
    Body *body = outliner->scope.body;
    Outline *outline = outliner->outline;
    UnseenUses uses = find_unseen_uses(body, outline->tokens);
    FOR_EACH (use, uses) {
        if (bind_unseen_use(outliner, use, control))
            continue;
        if (use.name->is_disputed)
            obstruct_at(outline, use.name->location,
                        arena_format(body->arena,
                                     "the host compiler may see a use of '%s' that clang does not",
                                     use.name->text));
        else
            LIST_PUSH(body->arena, outline->skipped_uses, use.name->raw);
    }
    UnseenNames straddling = find_straddling_names(body, outline->tokens);
    FOR_EACH (name, straddling)
        if (name.is_disputed)
            obstruct_at(outline, name.location,
                        "the host compiler may see another statement than clang does");
        else
            LIST_PUSH(body->arena, outline->skipped_uses, name.raw);
    Obstacle obstacle = find_unseen_obstacle(body, outline->tokens, false);
    if (obstacle.reason)
        obstruct_at(outline, obstacle.location, obstacle.reason);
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
            !clang_Cursor_hasVarDeclExternalStorage(use.declaration) &&
            !is_in_sizeof(body->syntax, use.token) &&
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
static void check_names(const Outliner *outliner)
{
    Body *body = outliner->scope.body;
    Outline *outline = outliner->outline;
    Map names = {0};
    FOR_EACH (binding, outline->bindings) {
        const size_t *user = map_find_text(&outliner->outer_names, binding.name);
        if (map_find_text(&names, binding.name) || (user && *user > binding.token))
            obstruct_at(
                outline, token_location(body->syntax, binding.token),
                arena_format(body->arena, "it needs two declarations of '%s'", binding.name));
        map_set_text(body->arena, &names, binding.name, outline);
    }
}

Outline *describe_outline(Body *outer, Function *function, CXCursor statement, CXCursor control)
{
    Outline *outline = function->host->outline = NEW(outer->arena, Outline);
    outline->tokens = function->tokens;
    Outliner outliner = {.scope = {outer, name_local_type, name_length, note_outer_name},
                         .function = function,
                         .outline = outline};
    if (!clang_Cursor_isNull(control))
        bind_variable(&outliner, control);
    Uses uses = find_all_uses(outer, statement);
    FOR_EACH (use, uses)
        bind_use(&outliner, use);
    bind_unseen_uses(&outliner, control);
    if (!clang_Cursor_isNull(control))
        bind_variable(&outliner, control)->is_shared = false;
    clang_visitChildren(statement, check_static, &outliner);
    if (outline->bindings.count)
        qsort(outline->bindings.items, outline->bindings.count, sizeof(Binding), compare_bindings);
    check_names(&outliner);
    return outline;
}
