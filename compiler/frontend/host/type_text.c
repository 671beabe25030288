#include "frontend/host/type_text.h"

#include <string.h>

Function *definition_of(const Body *body)
{
    Function *function = body->builder.function;
    while (function->parent)
        function = function->parent;
    return function;
}

bool is_in_definition(const Body *body, CXCursor declaration)
{
    const Function *function = definition_of(body);
    return range_holds((TokenRange){function->first_token, function->tokens.last},
                       name_token(body->syntax, declaration));
}

const char *spell_tokens(const Syntax *syntax, TokenRange tokens)
{
    const char *text = "";
    for (size_t token = tokens.first; token <= tokens.last; token++)
        if (!syntax->marked.keywords[token])
            text = arena_format(syntax->arena, "%s %s", text, token_text(syntax, token));
    return text;
}

const char *spell_attribute(const Syntax *syntax, CXCursor attribute)
{
    TokenRange tokens = tokens_of(syntax, attribute);
    if (token_is(&syntax->marked, tokens.first + 1, "("))
        tokens.last = closing_bracket(syntax->marked.tokens.items, tokens.first + 1);
    if (token_is(&syntax->marked, tokens.first + 1, "::"))
        tokens.first += 2;
    const char *text = spell_tokens(syntax, tokens);
    return strstr(token_text(syntax, tokens.first), "lignas")
               ? text
               : arena_format(syntax->arena, " __attribute__((%s))", text + 1);
}

const char *spell_attributes(const Syntax *syntax, CXCursor declaration)
{
    const char *text = "";
    CursorList children = children_of(syntax, declaration);
    FOR_EACH (child, children)
        if (clang_isAttribute(child.kind))
            text = arena_format(syntax->arena, "%s%s", text, spell_attribute(syntax, child));
    return text;
}

bool is_tag(CXCursor declaration)
{
    return declaration.kind == CXCursor_StructDecl || declaration.kind == CXCursor_UnionDecl ||
           declaration.kind == CXCursor_EnumDecl;
}

const char *tag_keyword(CXCursor declaration)
{
    return declaration.kind == CXCursor_StructDecl  ? "struct"
           : declaration.kind == CXCursor_UnionDecl ? "union"
                                                    : "enum";
}

// Also NULL if the text is.
static const char *enclose(const TypeScope *scope, const char *before, const char *text,
                           const char *after)
{
    return text ? arena_format(scope->body->arena, "%s%s%s", before, text, after) : NULL;
}

static const char *clang_spelling(const TypeScope *scope, CXType type)
{
    return take_string(scope->body->arena, clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static const char *spell_at(TypeScope *scope, CXType type, unsigned depth);

static const char *outer_name(TypeScope *scope, const char *name)
{
    if (scope->note_outer_name)
        scope->note_outer_name(scope, name);
    return name;
}

static const char *spell_tagged(TypeScope *scope, CXType type)
{
    CXCursor declaration = clang_getCanonicalCursor(clang_getTypeDeclaration(type));
    if (is_in_definition(scope->body, declaration))
        return scope->name_local_type ? scope->name_local_type(scope, declaration) : NULL;
    const char *text = clang_spelling(scope, type);
    if (strcmp(text, "struct __va_list_tag") == 0) // gcc has no name for it.
        return "__typeof__(**(__builtin_va_list *)0)";
    bool is_visible =
        clang_getCursorSemanticParent(declaration).kind != CXCursor_FunctionDecl &&
        name_token(scope->body->syntax, declaration) < definition_of(scope->body)->first_token;
    return is_visible && !strchr(text, '(') ? outer_name(scope, text) : NULL;
}

// One at file scope keeps its name, and so its attributes.
static const char *spell_typedef(TypeScope *scope, CXType type, unsigned depth)
{
    const Syntax *syntax = scope->body->syntax;
    CXCursor declaration = clang_getTypeDeclaration(type);
    if (name_token(syntax, clang_getCanonicalCursor(declaration)) <
        definition_of(scope->body)->first_token)
        return outer_name(scope, spelling_of(syntax, declaration));
    if (clang_Cursor_hasAttrs(declaration))
        return scope->name_local_type ? scope->name_local_type(scope, declaration) : NULL;
    return spell_at(scope, clang_getTypedefDeclUnderlyingType(declaration), depth);
}

static const char *spell_array(TypeScope *scope, CXType type, unsigned depth)
{
    Arena *arena = scope->body->arena;
    const char *length = "";
    if (type.kind == CXType_ConstantArray)
        length = arena_format(arena, "%lld", clang_getArraySize(type));
    else if (type.kind == CXType_VariableArray)
        length = scope->name_length ? scope->name_length(scope, depth) : NULL;
    return length ? enclose(scope, "__typeof__(",
                            spell_at(scope, clang_getArrayElementType(type), depth + 1),
                            arena_format(arena, " [%s])", length))
                  : NULL;
}

static const char *spell_function(TypeScope *scope, CXType type)
{
    TypeScope fixed = {.body = scope->body};
    const char *list = "";
    int count = clang_getNumArgTypes(type);
    for (int i = 0; i < count && list; i++)
        list = enclose(scope, arena_format(scope->body->arena, "%s%s", list, i ? ", " : ""),
                       spell_decayed_type(&fixed, clang_getArgType(type, (unsigned)i)), "");
    if (type.kind == CXType_FunctionProto)
        list = enclose(scope, "", list,
                       clang_isFunctionTypeVariadic(type) ? ", ..."
                       : count                            ? ""
                                                          : "void");
    list = enclose(scope, " (", list, "))");
    return list ? enclose(scope, "__typeof__(", spell_type(&fixed, clang_getResultType(type)), list)
                : NULL;
}

// People write `#define int long long`.
static const char *spell_basic(const TypeScope *scope, CXType type)
{
    static const struct {
        enum CXTypeKind kind;
        const char *keyword, *synonym;
    } basics[] = {{CXType_Int, "int", "signed"},
                  {CXType_UInt, "int", "unsigned"},
                  {CXType_Float, "float", "__typeof__(__builtin_inff())"},
                  {CXType_Double, "double", "__typeof__(__builtin_inf())"},
                  {CXType_LongDouble, "double", "__typeof__(__builtin_infl())"}};
    for (size_t i = 0; i < COUNT_OF(basics); i++)
        if (basics[i].kind == type.kind &&
            is_redefined(scope->body->syntax->marked.stream, basics[i].keyword))
            return basics[i].synonym;
    return clang_spelling(scope, type);
}

static const char *spell_unqualified(TypeScope *scope, CXType type, unsigned depth)
{
    switch (type.kind) {
    case CXType_Elaborated:
        return spell_at(scope, clang_Type_getNamedType(type), depth);
    case CXType_Typedef:
        return spell_typedef(scope, type, depth);
    case CXType_Record:
    case CXType_Enum:
        return spell_tagged(scope, type);
    case CXType_Pointer:
        return enclose(scope, "", spell_at(scope, clang_getPointeeType(type), depth + 1), " *");
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
        return spell_array(scope, type, depth);
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return spell_function(scope, type);
    case CXType_Atomic:
        return enclose(scope, "_Atomic(", spell_at(scope, clang_Type_getValueType(type), depth),
                       ")");
    case CXType_Vector:
    case CXType_ExtVector:
        return enclose(scope, "__typeof__(", clang_spelling(scope, type), ")");
    default:
        return spell_basic(scope, type);
    }
}

static const char *spell_at(TypeScope *scope, CXType type, unsigned depth)
{
    // As from `typeof`, whose operand may mean nothing elsewhere.
    if (type.kind == CXType_Unexposed || type.kind == CXType_Auto)
        type = clang_getCanonicalType(type);
    const char *qualifiers =
        arena_format(scope->body->arena, "%s%s%s", clang_isConstQualifiedType(type) ? " const" : "",
                     clang_isVolatileQualifiedType(type) ? " volatile" : "",
                     clang_isRestrictQualifiedType(type) ? " __restrict" : "");
    return enclose(scope, "", spell_unqualified(scope, type, depth), qualifiers);
}

const char *spell_type(TypeScope *scope, CXType type)
{
    return spell_at(scope, type, 0);
}

const char *spell_decayed_type(TypeScope *scope, CXType type)
{
    CKind kind = convert_type(&scope->body->lifter->types, type)->kind;
    if (kind == C_FUNCTION)
        return enclose(scope, "", spell_type(scope, type), " *");
    if (kind != C_ARRAY)
        return spell_type(scope, type);
    if (clang_getArrayElementType(type).kind == CXType_Invalid)
        type = clang_getCanonicalType(type);
    // A canonical array has taken over the qualifiers of its elements.
    return enclose(scope, "", spell_at(scope, clang_getArrayElementType(type), 1),
                   clang_isConstQualifiedType(type) ? " const *" : " *");
}

const char *spell_value_type(Body *body, CXType type)
{
    TypeScope scope = {.body = body};
    const CType *converted = convert_type(&body->lifter->types, type);
    const char *text = spell_decayed_type(
        &scope, converted->kind == C_ARRAY ? type : clang_getUnqualifiedType(type));
    CXType canonical = clang_getCanonicalType(type);
    if (!text && canonical.kind == CXType_Enum)
        return spell_type(&scope, clang_getCanonicalType(clang_getEnumDeclIntegerType(
                                      clang_getTypeDeclaration(canonical))));
    if (!text && (converted->kind == C_NUMBER || converted->kind == C_BOOL))
        return spell_type(&scope, clang_getUnqualifiedType(canonical));
    return text;
}
