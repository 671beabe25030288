// Reads subscripts and the headers of loops as far as a guard can repeat them; see ir/passage.h.
#include "frontend/host/referents.h"

static const Offset unknown_offset = {.is_unknown = true};

Named describe_variable(Body *body, CXCursor declaration)
{
    Named named = {.name = spelling_of(body->syntax, declaration),
                   .declaration = name_token(body->syntax, clang_getCanonicalCursor(declaration)),
                   .parameter = -1};
    named.is_exposed = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1 ||
                       find_by_token(body->addressed, named.declaration);
    CXCursor owner = clang_getCursorSemanticParent(declaration);
    // An old-style definition narrows its argument itself.
    const CType *type = type_of(body, declaration);
    if (type->kind == C_NUMBER && type->ir.size < sizeof(int))
        return named;
    for (int i = 0; i < clang_Cursor_getNumArguments(owner); i++)
        if (clang_equalCursors(clang_Cursor_getArgument(owner, (unsigned)i), declaration))
            named.parameter = i;
    return named;
}

// One that a guard can read by its name, and without any effect.
static bool is_plain_integer(Body *body, CXCursor declaration)
{
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl)
        return false;
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    return type.kind >= CXType_Bool && type.kind <= CXType_LongLong &&
           !clang_isVolatileQualifiedType(type) && !is_local_extern(declaration) &&
           clang_getCursorTLSKind(declaration) == CXTLS_None &&
           !is_reducer(body->lifter, declaration);
}

static enum CXTypeKind kind_of_type(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor)).kind;
}

// Whether the conversion may give other bits than one to a guard's 64 would.
static bool may_change_value(Body *body, CXCursor converted, CXCursor original)
{
    const CType *to = type_of(body, converted), *from = type_of(body, original);
    if (to->kind != C_NUMBER || from->kind != C_NUMBER)
        return true;
    if (to->ir.size >= sizeof(uint64_t) || kind_of_type(converted) == kind_of_type(original))
        return false;
    return to->ir.size <= from->ir.size || (from->ir.is_signed && !to->ir.is_signed);
}

Offset describe_offset(Body *body, CXCursor integer)
{
    if (clang_Cursor_isNull(integer))
        return unknown_offset;
    uint64_t value = 0;
    CXCursor written = integer;
    integer = skip_wrappers(body->syntax, written);
    if (may_change_value(body, written, integer))
        return evaluate_integer(written, &value) ? (Offset){.constant = value} : unknown_offset;
    CXCursor declaration = clang_getCursorReferenced(integer);
    if (integer.kind == CXCursor_DeclRefExpr && is_plain_integer(body, declaration))
        return (Offset){.variable = describe_variable(body, declaration), .factor = 1};
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(integer);
    if (binary != CXBinaryOperator_Add && binary != CXBinaryOperator_Sub)
        return evaluate_integer(integer, &value) ? (Offset){.constant = value} : unknown_offset;
    // It may wrap round where a guard's 64 bits would not.
    if (kind_of_type(integer) == CXType_UInt)
        return unknown_offset;
    CursorList operands = children_of(body->syntax, integer);
    return add_offsets(describe_offset(body, operands.items[0]),
                       scale_offset(describe_offset(body, operands.items[1]),
                                    binary == CXBinaryOperator_Add ? 1 : UINT64_MAX));
}

static bool is_counter(Offset offset, size_t declaration)
{
    return !offset.is_unknown && offset.factor == 1 && offset.constant == 0 &&
           offset.variable.declaration == declaration;
}

// The value that the clause gives the variable, if that is all it does.
static Offset first_value(Body *body, CXCursor start, size_t counter)
{
    CursorList parts = children_of(body->syntax, start);
    if (start.kind == CXCursor_DeclStmt && parts.count == 1 &&
        name_token(body->syntax, parts.items[0]) == counter)
        return describe_offset(body, clang_Cursor_getVarDeclInitializer(parts.items[0]));
    bool assigns = clang_getCursorBinaryOperatorKind(start) == CXBinaryOperator_Assign &&
                   is_counter(describe_offset(body, parts.items[0]), counter);
    return assigns ? describe_offset(body, parts.items[1]) : unknown_offset;
}

// The limit of such a loop may stand for infinity, and wrap round in a guard.
static bool may_end_early(const Syntax *syntax, const Passage *loop)
{
    for (size_t i = loop->tokens.first; i <= loop->tokens.last; i++)
        if (is_among(token_text(syntax, i), " break goto return "))
            return true;
    return false;
}

void describe_counter(Body *body, ForClauses clauses, Passage *loop)
{
    if (clang_Cursor_isNull(clauses.start) || clang_Cursor_isNull(clauses.condition) ||
        clang_Cursor_isNull(clauses.step) || may_end_early(body->syntax, loop))
        return;
    enum CXUnaryOperatorKind step = clang_getCursorUnaryOperatorKind(clauses.step);
    enum CXBinaryOperatorKind test = clang_getCursorBinaryOperatorKind(clauses.condition);
    if ((step != CXUnaryOperator_PostInc && step != CXUnaryOperator_PreInc) ||
        (test != CXBinaryOperator_LT && test != CXBinaryOperator_LE))
        return;
    CXCursor stepped = last_child(body->syntax, clauses.step);
    CursorList sides = children_of(body->syntax, clauses.condition);
    // Where a conversion changes a side, the loop runs not at all or nearly for ever.
    CXCursor tested = skip_wrappers(body->syntax, sides.items[0]);
    CXCursor limit = skip_wrappers(body->syntax, sides.items[1]);
    Offset counter = describe_offset(body, stepped);
    size_t declaration = counter.variable.declaration;
    if (!is_counter(counter, declaration) || counter.variable.is_exposed ||
        type_of(body, stepped)->ir.size < 4 ||
        !is_counter(describe_offset(body, tested), declaration))
        return;
    loop->counter = declaration;
    loop->first = first_value(body, clauses.start, declaration);
    loop->last = add_offsets(describe_offset(body, limit),
                             (Offset){.constant = test == CXBinaryOperator_LT ? UINT64_MAX : 0});
}
