#include "frontend/host/referents.h"

static const Referent near = {.kind = REFERENT_NEAR}, unknown = {.kind = REFERENT_UNKNOWN};

static CKind kind_of(Body *body, CXCursor cursor)
{
    return type_of(body, cursor)->kind;
}

bool is_address(Body *body, CXCursor cursor)
{
    return kind_of(body, cursor) == C_POINTER || kind_of(body, cursor) == C_ARRAY;
}

// If `a` is a parameter declared as an array, libclang gives that type to `*&a` too.
static bool is_array(Body *body, CXCursor cursor)
{
    CursorList operands = children_of(body->syntax, cursor);
    if (cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_UnaryOperator)
        FOR_EACH (operand, operands)
            if (is_address(body, operand))
                return type_of(body, operand)->element->kind == C_ARRAY;
    return kind_of(body, cursor) == C_ARRAY;
}

bool is_local_extern(CXCursor declaration)
{
    return clang_Cursor_hasVarDeclExternalStorage(declaration) == 1 &&
           clang_getCursorLexicalParent(declaration).kind != CXCursor_TranslationUnit;
}

bool is_standard_stream(Body *body, CXCursor declaration)
{
    return declaration.kind == CXCursor_VarDecl &&
           clang_getCursorLinkage(declaration) == CXLinkage_External &&
           is_among(spelling_of(body->syntax, declaration), " stdout stderr ");
}

static Referent named(Body *body, CXCursor declaration, bool is_pointee)
{
    Referent referent = {.kind = is_pointee ? REFERENT_POINTEE : REFERENT_VARIABLE,
                         .variable = describe_variable(body, declaration)};
    CXCursor owner = clang_getCursorSemanticParent(declaration);
    // It may get another name; see thread_locals.c.
    if (owner.kind == CXCursor_FunctionDecl && clang_getCursorTLSKind(declaration) != CXTLS_None)
        referent.kind = REFERENT_UNKNOWN;
    if (is_local_extern(declaration))
        referent.kind = REFERENT_UNKNOWN;
    return referent;
}

static Referent variable_referent(Body *body, CXCursor declaration)
{
    if (declaration.kind != CXCursor_VarDecl || !clang_Cursor_hasVarDeclGlobalStorage(declaration))
        return near;
    // The runtime has to hear of a store there; see runtime/jobs/quiet_calls.h.
    if (is_standard_stream(body, declaration))
        return unknown;
    uint64_t size = object_size(type_of(body, declaration));
    if (size > 0 && size < SMALL_OBJECT_BYTES && clang_getCursorTLSKind(declaration) == CXTLS_None)
        return near;
    Referent referent = named(body, declaration, false);
    referent.size = size;
    return referent;
}

// With all of the object that starts there.
static Referent whole(Referent referent, uint64_t size)
{
    referent.end.constant += size;
    referent.end.is_unknown |= size == 0;
    return referent;
}

static uint64_t element_size(Body *body, CXCursor pointer)
{
    return object_size(type_of(body, pointer)->element);
}

// Of a subscript or of pointer arithmetic.
static Referent pointee_of_operands(Body *body, CXCursor cursor)
{
    CursorList operands = children_of(body->syntax, cursor);
    FOR_EACH (operand, operands) {
        if (!is_address(body, operand) || operands.count != 2)
            continue;
        uint64_t size = element_size(body, operand);
        bool subtracts = clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Sub;
        Offset distance = scale_offset(describe_offset(body, operands.items[!operand_index]),
                                       subtracts ? -size : size);
        distance.is_unknown |= size == 0;
        return displace(pointee_of(body, operand), distance, distance, true);
    }
    return unknown;
}

// Where a place starts. That of a member is somewhere in its record.
static Referent start_of(Body *body, CXCursor place)
{
    place = skip_wrappers(body->syntax, place);
    CXCursor operand = last_child(body->syntax, place);
    if (place.kind == CXCursor_DeclRefExpr)
        return variable_referent(body, clang_getCursorReferenced(place));
    if (place.kind == CXCursor_ArraySubscriptExpr)
        return pointee_of_operands(body, place);
    if (place.kind == CXCursor_StringLiteral || place.kind == CXCursor_CompoundLiteralExpr)
        return near;
    if (!is_place_syntax(place) || clang_Cursor_isNull(operand))
        return unknown;
    if (clang_getCursorUnaryOperatorKind(place) == CXUnaryOperator_Deref)
        return pointee_of(body, operand);
    bool is_arrow = is_address(body, operand);
    Referent record = is_arrow ? pointee_of(body, operand) : start_of(body, operand);
    record.is_loose = true;
    record.is_in_array = false;
    return whole(record,
                 is_arrow ? element_size(body, operand) : object_size(type_of(body, operand)));
}

Referent referent_of(Body *body, CXCursor place)
{
    Referent start = start_of(body, place);
    if (place.kind == CXCursor_MemberRefExpr)
        return start;
    // The operand's type is right even where libclang takes a parameter for an array.
    CursorList operands = children_of(body->syntax, place);
    FOR_EACH (operand, operands)
        if (place.kind != CXCursor_DeclRefExpr && is_address(body, operand))
            return whole(start, element_size(body, operand));
    return whole(start, object_size(type_of(body, place)));
}

static Referent address_of(Body *body, CXCursor place)
{
    Referent referent = start_of(body, place);
    referent.is_in_array |= is_array(body, skip_wrappers(body->syntax, place));
    return referent;
}

// Of `c ? a : b`.
static Referent pointee_of_choice(Body *body, CXCursor choice)
{
    CursorList operands = children_of(body->syntax, choice);
    Referent first = pointee_of(body, operands.items[1]);
    Referent second = pointee_of(body, operands.items[2]);
    if (first.kind != REFERENT_NEAR || second.kind != REFERENT_NEAR)
        return unknown;
    first.is_in_array &= second.is_in_array;
    return first;
}

Referent pointee_of(Body *body, CXCursor pointer)
{
    pointer = skip_wrappers(body->syntax, pointer);
    CXCursor operand = last_child(body->syntax, pointer);
    CXCursor declaration = clang_getCursorReferenced(pointer);
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(pointer);
    bool is_name = pointer.kind == CXCursor_DeclRefExpr;
    uint64_t value = 0;
    // libclang gives a parameter the array type that it was declared with.
    if (is_name && (declaration.kind == CXCursor_ParmDecl || kind_of(body, pointer) == C_POINTER))
        return is_address(body, pointer) ? named(body, declaration, true) : unknown;
    if (pointer.kind == CXCursor_CStyleCastExpr)
        return pointee_of(body, operand);
    if (binary == CXBinaryOperator_Add || binary == CXBinaryOperator_Sub)
        return pointee_of_operands(body, pointer);
    if (clang_getCursorUnaryOperatorKind(pointer) == CXUnaryOperator_AddrOf)
        return address_of(body, operand);
    if (pointer.kind == CXCursor_ConditionalOperator)
        return pointee_of_choice(body, pointer);
    if (is_array(body, pointer))
        return address_of(body, pointer);
    bool is_null = pointer.kind == CXCursor_IntegerLiteral && evaluate_integer(pointer, &value);
    return is_null && value == 0 ? near : unknown;
}

bool may_synchronise(Body *body, CXCursor place)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(place));
    return (type.kind == CXType_Atomic || clang_isVolatileQualifiedType(type)) &&
           (place.kind != CXCursor_DeclRefExpr ||
            describe_variable(body, clang_getCursorReferenced(place)).is_exposed);
}

// A pointer would lose what the member's record says of its alignment, or of its aliases.
static bool is_plain_member(CXCursor member, long long alignment)
{
    CXCursor field = clang_getCursorReferenced(member);
    CXCursor record = clang_getCursorSemanticParent(field);
    return record.kind == CXCursor_StructDecl && !clang_Cursor_isAnonymousRecordDecl(record) &&
           !clang_Cursor_isBitField(field) && !clang_Cursor_hasAttrs(field) &&
           !clang_Cursor_hasAttrs(record) &&
           clang_Type_getAlignOf(clang_getCursorType(record)) >= alignment;
}

static bool lies_plainly(Body *body, CXCursor place, long long alignment)
{
    place = skip_wrappers(body->syntax, place);
    if (place.kind == CXCursor_DeclRefExpr)
        return true;
    bool is_member = place.kind == CXCursor_MemberRefExpr;
    if (!is_place_syntax(place) || (is_member && !is_plain_member(place, alignment)))
        return false;
    CursorList operands = children_of(body->syntax, place);
    FOR_EACH (operand, operands) {
        CXCursor inner = skip_wrappers(body->syntax, operand);
        if (is_address(body, operand))
            return !is_array(body, inner) || lies_plainly(body, inner, alignment);
    }
    return is_member && operands.count == 1 && lies_plainly(body, operands.items[0], alignment);
}

bool has_plain_address(Body *body, CXCursor place)
{
    return lies_plainly(body, place, clang_Type_getAlignOf(clang_getCursorType(place)));
}
