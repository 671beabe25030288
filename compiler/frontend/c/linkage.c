// Binds the names with external linkage across the files of one program, as the linker will.
#include "frontend/lifter.h"
#include "source/lexer.h"

const char *link_name(const Syntax *syntax, CXCursor declaration)
{
    return clang_Cursor_hasAttrs(declaration)
               ? take_string(syntax->arena, clang_Cursor_getMangling(declaration))
               : spelling_of(syntax, declaration);
}

static bool has_weak_pragma(const Syntax *syntax, const char *name)
{
    FOR_EACH (pragma, syntax->weak_pragmas) {
        Lexer lexer = lexer_start(syntax->arena, pragma, strlen(pragma));
        LexemeList words = {0};
        if (lexer_read_line(&lexer, &words) && same_text(word_at(&words, 2), "weak") &&
            same_text(word_at(&words, 3), name))
            return true;
    }
    return false;
}

bool is_weak(const Syntax *syntax, CXCursor definition)
{
    return has_attribute(syntax, definition, "weak") ||
           has_weak_pragma(syntax, spelling_of(syntax, definition));
}

bool is_alias(const Syntax *syntax, CXCursor declaration)
{
    CXCursor definition = clang_getCursorDefinition(declaration);
    return has_attribute(syntax, declaration, "alias") ||
           has_attribute(syntax, declaration, "weakref") ||
           (!clang_Cursor_isNull(definition) && has_attribute(syntax, definition, "alias"));
}

bool is_exported_function(const Syntax *syntax, CXCursor declaration)
{
    return declaration.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(declaration) &&
           clang_getCursorLinkage(declaration) == CXLinkage_External &&
           !syntax->marked.tokens.items[name_token(syntax, declaration)].in_system_header &&
           !is_weak(syntax, declaration);
}

// An inline definition may stand beside the one that the linker uses.
void export_function(Lifter *lifter, CXCursor definition, Function *function)
{
    Map *exports = &lifter->linkage->functions;
    const char *name = link_name(lifter->syntax, definition);
    if (!clang_Cursor_isFunctionInlined(definition) || !map_find_text(exports, name))
        map_set_text(lifter->arena, exports, name, function);
}

// Without a prototype, the host's code has no name for the type of a struct parameter.
static bool can_be_named(Type defined, const Type *declared)
{
    return declared ? same_type(defined, *declared) : defined.kind != TYPE_BYTES;
}

// The host's code spawns a function of another file with the types that this file has for it.
static void adopt_declaration(Lifter *lifter, Function *function, CXCursor declaration)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    bool has_prototype = type.kind == CXType_FunctionProto;
    Type result = convert_type(&lifter->types, clang_getResultType(type))->ir;
    if (!same_type(function->result, result) ||
        (has_prototype && (size_t)clang_getNumArgTypes(type) != function->parameters.count))
        return;
    FOR_EACH (parameter, function->parameters) {
        const Type *declared = NULL;
        if (has_prototype) {
            CXType argument = clang_getArgType(type, (unsigned)parameter_index);
            declared = &decay(lifter->arena, convert_type(&lifter->types, argument))->ir;
        }
        if (!can_be_named(parameter->type, declared))
            return;
        if (declared)
            parameter->type = *declared;
    }
    function->result = result;
    function->is_unknown_to_host = false;
}

Function *import_function(Lifter *lifter, CXCursor declaration)
{
    Function *function =
        map_find_text(&lifter->linkage->functions, link_name(lifter->syntax, declaration));
    if (!function || lifter->file != 0 || !function->is_unknown_to_host)
        return function;
    const CXCursor *at_file_scope = map_find_text(&lifter->function_declarations, function->name);
    if (at_file_scope && same_text(function->name, spelling_of(lifter->syntax, declaration)))
        adopt_declaration(lifter, function, *at_file_scope);
    return function;
}

bool is_users_function(const Lifter *lifter, CXCursor declaration)
{
    if (declaration.kind != CXCursor_FunctionDecl)
        return false;
    if (!may_be_builtin(lifter->syntax, declaration))
        return true;
    const char *name = link_name(lifter->syntax, declaration);
    return contains_text(&lifter->linkage->replaced, name) ||
           map_find_text(&lifter->linkage->functions, name);
}
