// The functions and objects that names refer to, each created when it is first mentioned.
#include "frontend/lifter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool has_cilk_keyword(const Syntax *syntax, CXCursor declaration)
{
    size_t first = first_token(syntax, declaration);
    for (size_t i = first ? first - 1 : 0; i < name_token(syntax, declaration); i++)
        if (syntax->marked.keywords[i] == KEYWORD_CILK)
            return true;
    return false;
}

static void add_signature(Lifter *lifter, Function *function, CXCursor declaration)
{
    function->result = convert_type(&lifter->types, clang_getCursorResultType(declaration))->ir;
    for (int i = 0; i < clang_Cursor_getNumArguments(declaration); i++) {
        CXCursor parameter = clang_Cursor_getArgument(declaration, (unsigned)i);
        const CType *type = convert_type(&lifter->types, clang_getCursorType(parameter));
        const char *name = spelling_of(lifter->syntax, parameter);
        add_parameter(lifter->arena, function, *name ? name : NULL, decay(lifter->arena, type)->ir);
    }
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    function->is_variadic = function->kind != FUNCTION_EXTERNAL &&
                            type.kind == CXType_FunctionProto && clang_isFunctionTypeVariadic(type);
    if (function->is_variadic)
        add_parameter(lifter->arena, function, "unnamed", pointer_type);
}

Function *function_for(Lifter *lifter, CXCursor declaration)
{
    const Syntax *syntax = lifter->syntax;
    CXCursor definition = clang_getCursorDefinition(declaration);
    bool is_defined = !clang_Cursor_isNull(definition);
    declaration = is_defined ? definition : declaration;
    const char *name = spelling_of(syntax, declaration);
    // A name alone is not enough: clang's <tgmath.h> overloads its functions.
    size_t token = is_defined ? name_token(syntax, definition) : 0;
    const char *key = arena_format(lifter->arena, "%s %zu", name, token);
    Function *function = map_find_text(&lifter->functions, key);
    if (function)
        return function;

    FunctionKind kind = token >= syntax->marked.library_start ? FUNCTION_LIBRARY : FUNCTION_SOURCE;
    function = add_function(lifter->program, is_defined ? kind : FUNCTION_EXTERNAL, name,
                            location_of(syntax, declaration));
    map_set_text(lifter->arena, &lifter->functions, key, function);
    add_signature(lifter, function, declaration);
    function->is_cilk = has_cilk_keyword(syntax, declaration);
    if (!is_defined)
        function->obstacle.reason =
            arena_format(lifter->arena, "'%s' is not defined in this file or on the device", name);
    else
        LIST_PUSH(lifter->arena, lifter->unlifted, definition);
    return function;
}

Function *function_named(Lifter *lifter, const char *name)
{
    const CXCursor *declaration = map_find_text(&lifter->function_declarations, name);
    return declaration ? function_for(lifter, *declaration) : NULL;
}

static Object *intern_object(Lifter *lifter, const char *key, size_t key_size, Object model)
{
    Object *object = map_find(&lifter->objects, key, key_size);
    if (!object) {
        object = NEW(lifter->arena, Object);
        *object = model;
        map_set(lifter->arena, &lifter->objects, key, key_size, object);
        LIST_PUSH(lifter->arena, lifter->program->objects, object);
    }
    return object;
}

Expression *function_address(Lifter *lifter, Function *function)
{
    size_t known = lifter->program->objects.count;
    Object *address = intern_object(lifter, function->name, strlen(function->name),
                                    (Object){.kind = OBJECT_FUNCTION, .name = function->name});
    if (lifter->program->objects.count > known && !function->is_variadic) {
        LIST_PUSH(lifter->arena, lifter->callbacks, (Callback){function, address});
        if (function->kind == FUNCTION_EXTERNAL)
            define_builtin(lifter, function);
    }
    return make_object(lifter->arena, address);
}

static Object *object_for(Body *body, CXCursor declaration)
{
    const char *name = spelling_of(body->syntax, declaration), *key = name;
    if (clang_getCursorLinkage(declaration) == CXLinkage_NoLinkage)
        key = arena_format(body->arena, "%s %zu", name, name_token(body->syntax, declaration));
    Object *object = intern_object(body->lifter, key, strlen(key),
                                   (Object){.kind = OBJECT_GLOBAL, .name = name});
    object->is_defined_here |=
        !clang_Cursor_hasVarDeclExternalStorage(declaration) &&
        clang_getCursorTLSKind(declaration) == CXTLS_None &&
        clang_Cursor_getStorageClass(declaration) != CX_SC_Register &&
        !body->syntax->marked.tokens.items[name_token(body->syntax, declaration)].in_system_header;
    object->is_runtimes =
        name_token(body->syntax, declaration) >= body->syntax->marked.library_start;
    // An initialised flexible array makes a struct longer than its type.
    const CType *type = type_of(body, declaration);
    bool is_flexible =
        type->kind == C_RECORD && type->fields.count && LIST_LAST(type->fields).type->ir.size == 0;
    if (!is_flexible && type->ir.size > object->size)
        object->size = type->ir.size;
    return object;
}

void declare_block_scope_object(Body *body, CXCursor declaration, size_t semicolon)
{
    Object *object = object_for(body, declaration);
    if (object->kind == OBJECT_GLOBAL) {
        object->kind = OBJECT_STATIC_LOCAL;
        object->declaration_end = semicolon;
    }
}

Place object_place(Body *body, CXCursor declaration, CXCursor use)
{
    Object *object = object_for(body, declaration);
    if (clang_getCursorTLSKind(declaration) != CXTLS_None)
        unsupported(body, use, "'%s' is thread-local", object->name);
    if (object->kind == OBJECT_STATIC_LOCAL &&
        body->syntax->marked.tokens.items[object->declaration_end].in_system_header)
        unsupported(body, use, "'%s' is a static variable in a system header", object->name);
    return (Place){.type = type_of(body, declaration), .address = make_object(body->arena, object)};
}

// Clang spells a literal anew, in one piece, with octal and one-letter escapes only.
static char unescape(const char **text)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char first = *(*text)++;
    if (first != '\\')
        return first;
    if (isdigit((unsigned char)**text)) {
        int value = 0;
        for (int digits = 0; digits < 3; digits++)
            value = 8 * value + *(*text)++ - '0';
        return (char)value;
    }
    char escaped = *(*text)++;
    const char *letter = strchr(letters, escaped);
    return (char)(letter ? meanings[letter - letters] : escaped);
}

Place string_place(Body *body, CXCursor literal)
{
    const CType *type = decay(body->arena, type_of(body, literal));
    const char *text = strchr(spelling_of(body->syntax, literal), '"') + 1;
    if (type->element->ir.size != 1) {
        unsupported(body, literal, "a device has no wide string literals");
        text = "\"";
    }
    // The key is the bytes after a quote, which no name starts with.
    char *key = arena_format(body->arena, "\"%s", text), *end = key + 1;
    while (*text != '"')
        *end++ = unescape(&text);
    *end++ = '\0';
    Object model = {.kind = OBJECT_STRING, .name = key + 1, .size = (uint64_t)(end - key) - 1};
    Object *object = intern_object(body->lifter, key, model.size + 1, model);
    return (Place){.type = type_of(body, literal), .address = make_object(body->arena, object)};
}
