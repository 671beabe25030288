// As in OpenCilk, cilk_reducer is a part of a declarator, and binds like a `*`.
#include "frontend/syntax/reducer_types.h"

static const ReducerType no_reducer;

static unsigned count_levels(CXType type)
{
    for (unsigned levels = 0;; levels++) {
        type = clang_getCanonicalType(type);
        if (type.kind == CXType_Atomic)
            type = clang_getCanonicalType(clang_Type_getValueType(type));
        if (type.kind == CXType_Pointer)
            type = clang_getPointeeType(type);
        else if (type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto)
            type = clang_getResultType(type);
        else if ((type = clang_getArrayElementType(type)).kind == CXType_Invalid)
            return levels;
    }
}

bool is_reducer_type(ReducerType reducer, CXType type)
{
    return reducer.keyword && count_levels(type) == reducer.levels;
}

bool leads_to_reducer(ReducerType reducer, CXType type)
{
    return reducer.keyword && count_levels(type) > reducer.levels;
}

static bool token_is_any(const Syntax *syntax, size_t token, const char *const *texts)
{
    while (*texts && !token_is(&syntax->marked, token, *texts))
        texts++;
    return *texts != NULL;
}

#define TOKEN_IS_ANY(syntax, token, ...) \
    token_is_any(syntax, token, (const char *const[]){__VA_ARGS__, NULL})

// ==== Declarations ====

static size_t keyword_in_declarator(const Syntax *syntax, size_t name)
{
    const Keyword *keywords = syntax->marked.keywords;
    for (size_t token = name; token-- > 0;) {
        if (keywords[token] == KEYWORD_REDUCER)
            return token;
        if (keywords[token] != KEYWORD_IGNORED &&
            !TOKEN_IS_ANY(syntax, token, "*", "(", "const", "volatile", "restrict", "__restrict",
                          "__restrict__"))
            break;
    }
    return 0;
}

static size_t keyword_in_type_name(const Syntax *syntax, size_t opening)
{
    const Token *tokens = syntax->marked.tokens.items;
    size_t closing = closing_bracket(tokens, opening);
    for (size_t token = opening + 1; token < closing; token = closing_bracket(tokens, token) + 1)
        if (syntax->marked.keywords[token] == KEYWORD_REDUCER)
            return token;
    return 0;
}

// Those in the declarator that follows the keyword.
static unsigned count_derivations(const Syntax *syntax, size_t keyword, size_t name)
{
    const Token *tokens = syntax->marked.tokens.items;
    size_t token = closing_bracket(tokens, keyword + 1) + 1;
    unsigned count = 0, groups = 0;
    for (;; token++) {
        if (token_is(&syntax->marked, token, "*"))
            count++;
        else if (token_is(&syntax->marked, token, "(") &&
                 (token < name || token_is(&syntax->marked, token + 1, "*")))
            groups++;
        else if (tokens[token].kind != TOKEN_IDENTIFIER || token == name)
            break;
    }
    for (token += tokens[token].kind == TOKEN_IDENTIFIER;; token++) {
        if (TOKEN_IS_ANY(syntax, token, "(", "[")) {
            count++;
            token = closing_bracket(tokens, token);
        } else if (!token_is(&syntax->marked, token, ")") || groups-- == 0) {
            return count;
        }
    }
}

bool is_typeof_operand(const Syntax *syntax, CXCursor expression)
{
    return clang_isExpression(expression.kind) &&
           TOKEN_IS_ANY(syntax, first_token(syntax, expression) - 1, "typeof", "__typeof",
                        "__typeof__", "typeof_unqual", "__typeof_unqual__");
}

// A reducer's value is not a reducer.
static ReducerType value_reducer_type(const Syntax *syntax, CXCursor expression)
{
    ReducerType reducer = expression_reducer_type(syntax, expression);
    if (!reducer.keyword)
        return no_reducer;
    CXType type = clang_getCursorType(skip_wrappers(syntax, expression));
    return leads_to_reducer(reducer, type) ? reducer : no_reducer;
}

ReducerType inherited_reducer_type(const Syntax *syntax, CXCursor declaration)
{
    CursorList children = children_of(syntax, declaration);
    if (declaration.kind == CXCursor_VarDecl && children.count &&
        clang_getCursorType(declaration).kind == CXType_Auto)
        return value_reducer_type(syntax, LIST_LAST(children));
    FOR_EACH (child, children) {
        if (child.kind == CXCursor_TypeRef)
            return declared_reducer_type(syntax, clang_getCursorReferenced(child));
        if (is_typeof_operand(syntax, child))
            return value_reducer_type(syntax, child);
    }
    return no_reducer;
}

ReducerType declared_reducer_type(const Syntax *syntax, CXCursor declaration)
{
    size_t name = 0, keyword;
    switch (declaration.kind) {
    case CXCursor_VarDecl:
    case CXCursor_FieldDecl:
    case CXCursor_ParmDecl:
    case CXCursor_FunctionDecl:
    case CXCursor_TypedefDecl:
        name = name_token(syntax, declaration);
        keyword = keyword_in_declarator(syntax, name);
        break;
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
        keyword = keyword_in_type_name(syntax, first_token(syntax, declaration));
        break;
    default:
        return no_reducer;
    }
    if (!keyword)
        return inherited_reducer_type(syntax, declaration);
    return (ReducerType){keyword, count_levels(clang_getCursorType(declaration)) -
                                      count_derivations(syntax, keyword, name)};
}

// ==== Expressions ====

bool is_addressof(const Syntax *syntax, CXCursor expression)
{
    return clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_AddrOf &&
           token_is(&syntax->marked, first_token(syntax, expression), "__builtin_addressof");
}

static ReducerType either_reducer_type(const Syntax *syntax, CursorList operands, size_t first)
{
    ReducerType reducer = no_reducer;
    for (size_t i = first; i < operands.count && !reducer.keyword; i++)
        reducer = value_reducer_type(syntax, operands.items[i]);
    return reducer;
}

static ReducerType binary_reducer_type(const Syntax *syntax, CXCursor expression)
{
    CursorList operands = children_of(syntax, expression);
    switch (clang_getCursorBinaryOperatorKind(expression)) {
    case CXBinaryOperator_Add:
    case CXBinaryOperator_Sub:
        return either_reducer_type(syntax, operands, 0);
    case CXBinaryOperator_Comma:
        return value_reducer_type(syntax, operands.items[1]);
    default:
        return value_reducer_type(syntax, operands.items[0]);
    }
}

ReducerType expression_reducer_type(const Syntax *syntax, CXCursor expression)
{
    expression = skip_wrappers(syntax, expression);
    switch (expression.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
        return declared_reducer_type(syntax, clang_getCursorReferenced(expression));
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
        return declared_reducer_type(syntax, expression);
    case CXCursor_UnaryOperator:
        return is_addressof(syntax, expression)
                   ? expression_reducer_type(syntax, last_child(syntax, expression))
                   : value_reducer_type(syntax, last_child(syntax, expression));
    case CXCursor_ArraySubscriptExpr:
        return either_reducer_type(syntax, children_of(syntax, expression), 0);
    case CXCursor_ConditionalOperator:
        return either_reducer_type(syntax, children_of(syntax, expression), 1);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return count_levels(clang_getCursorType(expression))
                   ? binary_reducer_type(syntax, expression)
                   : no_reducer;
    case CXCursor_CallExpr:
        return value_reducer_type(syntax, children_of(syntax, expression).items[0]);
    case CXCursor_StmtExpr:
        return value_reducer_type(syntax, last_child(syntax, last_child(syntax, expression)));
    case CXCursor_UnexposedExpr: { // Such as va_arg, an atomic operation and `a ?: b`.
        ReducerType named = inherited_reducer_type(syntax, expression);
        return named.keyword ? named
                             : either_reducer_type(syntax, children_of(syntax, expression), 0);
    }
    default:
        return no_reducer;
    }
}

bool is_reducer_pointer(const Syntax *syntax, CXCursor expression)
{
    return value_reducer_type(syntax, expression).keyword != 0;
}

// ==== Aggregates ====

CXType element_type(CXType type)
{
    for (;;) {
        type = clang_getCanonicalType(type);
        CXType element = clang_getArrayElementType(type);
        if (element.kind == CXType_Invalid)
            return type;
        type = element;
    }
}

typedef struct {
    Arena *arena;
    CursorList fields;
} FieldCollector;

static enum CXVisitorResult collect_field(CXCursor field, CXClientData data)
{
    FieldCollector *collector = data;
    LIST_PUSH(collector->arena, collector->fields, field);
    return CXVisit_Continue;
}

CursorList fields_of(const Syntax *syntax, CXType type)
{
    FieldCollector collector = {.arena = syntax->arena};
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, collect_field, &collector);
    return collector.fields;
}

bool holds_reducer(const Syntax *syntax, ReducerType reducer, CXType type)
{
    type = element_type(type);
    if (reducer.keyword)
        return count_levels(type) <= reducer.levels;
    CursorList fields = fields_of(syntax, type);
    FOR_EACH (field, fields)
        if (holds_reducer(syntax, declared_reducer_type(syntax, field), clang_getCursorType(field)))
            return true;
    return false;
}
