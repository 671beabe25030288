// Lvalues become addresses, and are read and written through them.
#include "frontend/lifter.h"
#include "ir/walk.h"

Place variable_place(Body *body, const CType *type, Variable *variable)
{
    return (Place){.type = type, .address = make_address(body->arena, variable)};
}

Place temporary_place(Body *body, const CType *type)
{
    return variable_place(body, type,
                          add_variable(body->arena, body->builder.function, NULL, type->ir));
}

static Place unknown_place(Body *body, CXCursor cursor)
{
    return temporary_place(body, type_of(body, cursor));
}

static Place name_place(Body *body, CXCursor cursor)
{
    CXCursor declaration = clang_getCursorReferenced(cursor);
    if (declaration.kind == CXCursor_FunctionDecl)
        return (Place){.type = type_of(body, declaration),
                       .address =
                           function_address(body->lifter, function_for(body->lifter, declaration))};

    const Local *local = find_by_token(&body->locals, name_token(body->syntax, declaration));
    if (local)
        return local->place;
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1)
        return object_place(body, declaration, cursor);
    unsupported(body, cursor, "a device cannot use '%s' here", spelling_of(body->syntax, cursor));
    return unknown_place(body, cursor);
}

Place field_place(Body *body, Place record, const Field *field)
{
    uint64_t offset = field->bit_offset / 8;
    unsigned alignment = field->type->ir.alignment;
    return (Place){.type = field->type,
                   .address = make_constant_offset(body->arena, record.address, offset),
                   .bit_offset = field->bit_offset % 8,
                   .bit_width = field->bit_width,
                   .is_unaligned = record.is_unaligned || offset % alignment ||
                                   record.type->ir.alignment < alignment,
                   .is_in_union = record.is_in_union || record.type->is_union,
                   .member = field->name};
}

static Place pointee_place(Body *body, CXCursor use, Value pointer)
{
    if (pointer.type->kind == C_POINTER)
        return (Place){.type = pointer.type->element, .address = pointer.expression};
    unsupported(body, use, "a device cannot index this");
    return unknown_place(body, use);
}

// A typedef may lower an alignment, which the canonical type does not show.
static bool is_underaligned(CXType written)
{
    long long alignment = clang_Type_getAlignOf(written);
    return alignment > 0 && alignment < 8 &&
           alignment < clang_Type_getAlignOf(clang_getCanonicalType(written));
}

static bool points_at_underaligned(CXType pointer)
{
    while (pointer.kind == CXType_Elaborated || pointer.kind == CXType_Typedef)
        pointer = pointer.kind == CXType_Elaborated
                      ? clang_Type_getNamedType(pointer)
                      : clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(pointer));
    return is_underaligned(clang_getPointeeType(pointer));
}

static bool is_anonymous_member(CXCursor cursor)
{
    return cursor.kind == CXCursor_MemberRefExpr &&
           clang_Cursor_isAnonymousRecordDecl(
               clang_getTypeDeclaration(clang_getCursorType(cursor)));
}

// libclang shows some of the anonymous members on the way, so search from the nearest named base.
static Place member_place(Body *body, CXCursor cursor)
{
    CXCursor base = last_child(body->syntax, cursor);
    while (is_anonymous_member(base))
        base = last_child(body->syntax, base);
    Place place =
        type_of(body, base)->kind == C_RECORD
            ? lift_place(body, base)
            : view_behind(body, base, pointee_place(body, cursor, lift_value(body, base)));
    place.is_unaligned |= points_at_underaligned(clang_getCursorType(base));
    FieldPath path = {0};
    if (!find_field(body->arena, place.type, spelling_of(body->syntax, cursor), &path)) {
        unsupported(body, cursor, "a device cannot reach this member");
        return unknown_place(body, cursor);
    }
    FOR_EACH (index, path)
        place = field_place(body, place, &place.type->fields.items[index]);
    body->has_bit_field |= place.bit_width > 0;
    body->has_wide_bit_field |= place.bit_width > 32;
    if (place.bit_offset + place.bit_width > 64 || (place.bit_width && place.type->kind == C_WIDE))
        unsupported(body, cursor, "this bit-field is too wide for a device");
    return place;
}

static Place element_place(Body *body, CXCursor cursor)
{
    CursorList operands = children_of(body->syntax, cursor);
    const CType *first = type_of(body, operands.items[0]);
    bool index_is_first = first->ir.kind == TYPE_INTEGER || first->kind == C_WIDE;
    CXCursor base = operands.items[index_is_first], array = skip_wrappers(body->syntax, base);
    // Indexing an array directly keeps what is known of its alignment and its name.
    Place whole = {0};
    if (is_place_syntax(array) && type_of(body, array)->kind == C_ARRAY)
        whole = lift_place(body, array);
    Value pointer = whole.type ? load(body, whole) : lift_value(body, base);
    Value index =
        narrow_index(body, lift_after(body, &pointer.expression, operands.items[!index_is_first]));
    Place element = pointee_place(body, cursor, pointer);
    element.address =
        make_offset(body->arena, element.address,
                    make_binary(body->arena, OPERATOR_MULTIPLY,
                                make_convert(body->arena, long_type, index.expression),
                                size_of(body, element.type, cursor)));
    element.is_unaligned = whole.is_unaligned;
    element.is_in_union = whole.is_in_union;
    element.member = whole.member;
    return element;
}

static Place compound_literal_place(Body *body, CXCursor cursor)
{
    Place place = unknown_place(body, cursor);
    place.address->variable->scope =
        (TokenRange){first_token(body->syntax, cursor), body->block_end};
    lift_initializer(body, place, last_child(body->syntax, cursor));
    return place;
}

// A struct that a call or an operator yields has members too.
static Place value_place(Body *body, CXCursor cursor)
{
    Value value = lift_value(body, cursor);
    if (!value.expression || (value.type->kind != C_RECORD && value.type->kind != C_COMPLEX)) {
        unsupported(body, cursor, "a device cannot use this as an lvalue");
        return unknown_place(body, cursor);
    }
    Variable *holder = variable_of(value.expression);
    if (holder && !holder->name && !holder->scope.last)
        holder->scope = tokens_of(body->syntax, cursor);
    if (is_place(value.expression))
        return (Place){.type = value.type,
                       .address = address_of_place(body->arena, value.expression),
                       .is_unaligned = value.expression->is_unaligned};
    Place copy = unknown_place(body, cursor);
    copy.address->variable->scope = tokens_of(body->syntax, cursor);
    store(body, copy, value);
    return copy;
}

static Place unary_place(Body *body, CXCursor cursor)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    CXCursor operand = last_child(body->syntax, cursor);
    if (kind == CXUnaryOperator_Deref)
        return pointee_place(body, cursor, lift_value(body, operand));
    Place whole = lift_place(body, operand);
    if (whole.type->kind == C_COMPLEX)
        return complex_part(body, whole, kind == CXUnaryOperator_Imag);
    unsupported(body, cursor, "a device cannot take a part of this number");
    return unknown_place(body, cursor);
}

bool is_place_syntax(CXCursor cursor)
{
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(cursor);
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_StringLiteral:
        return true;
    default:
        return unary == CXUnaryOperator_Deref || unary == CXUnaryOperator_Real ||
               unary == CXUnaryOperator_Imag;
    }
}

static Place place_by_kind(Body *body, CXCursor cursor)
{
    if (!is_place_syntax(cursor))
        return value_place(body, cursor);
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
        return name_place(body, cursor);
    case CXCursor_MemberRefExpr:
        return member_place(body, cursor);
    case CXCursor_ArraySubscriptExpr:
        return element_place(body, cursor);
    case CXCursor_CompoundLiteralExpr:
        return compound_literal_place(body, cursor);
    case CXCursor_StringLiteral:
        return string_place(body, cursor);
    default:
        return unary_place(body, cursor);
    }
}

Place lift_place(Body *body, CXCursor cursor)
{
    cursor = skip_parentheses(body->syntax, cursor);
    Place place = view_place(body, cursor, place_by_kind(body, cursor));
    place.is_unaligned |= is_underaligned(clang_getCursorType(cursor));
    place.is_volatile = type_of(body, cursor)->is_volatile;
    return place;
}

static Expression *access(Body *body, Place place, Type type, uint64_t offset)
{
    // Only a child could change a function's own variable behind its back.
    bool is_private = without_offset(place.address)->kind == EXPRESSION_ADDRESS &&
                      !body->builder.function->spawns;
    Expression model = {.type = type,
                        .is_unaligned = place.is_unaligned && type.alignment > 1,
                        .is_volatile = place.is_volatile && !is_private,
                        .may_pun = place.is_in_union || body->lifter->puns_types,
                        .member = place.member};
    return make_load_like(body->arena, &model,
                          make_constant_offset(body->arena, place.address, offset));
}

static Expression *with_constant(Body *body, Operator operation, Expression *left, uint64_t right)
{
    return make_binary(body->arena, operation, left, make_integer(body->arena, left->type, right));
}

// Bit-fields are read and written a byte at a time, so that no neighbouring member is touched.
static Expression *load_bits(Body *body, Place place)
{
    Arena *arena = body->arena;
    Expression *bits = make_zero(arena, ulong_type);
    unsigned end = place.bit_offset + place.bit_width;
    for (unsigned at = 0; at < end; at += 8) {
        Expression *byte = make_convert(arena, ulong_type, access(body, place, byte_type, at / 8));
        bits = make_binary(arena, OPERATOR_OR, bits,
                           with_constant(body, OPERATOR_SHIFT_LEFT, byte, at));
    }
    bits = with_constant(body, OPERATOR_SHIFT_LEFT, bits, 64 - end);
    bits = make_convert(arena, integer_type(8, place.type->ir.is_signed), bits);
    return make_convert(arena, place.type->ir,
                        with_constant(body, OPERATOR_SHIFT_RIGHT, bits, 64 - place.bit_width));
}

static void store_bits(Body *body, Place place, Expression *value)
{
    Arena *arena = body->arena;
    // The address may have been computed from the first of the bytes that change.
    place.address = build_snapshot(&body->builder, place.address);
    uint64_t mask = UINT64_MAX >> (64 - place.bit_width) << place.bit_offset;
    Expression *bits = with_constant(body, OPERATOR_SHIFT_LEFT,
                                     make_convert(arena, ulong_type, value), place.bit_offset);
    bits = build_snapshot(&body->builder, with_constant(body, OPERATOR_AND, bits, mask));
    for (unsigned at = 0; at < 64 && mask >> at; at += 8) {
        Expression *byte = access(body, place, byte_type, at / 8);
        Expression *kept = with_constant(body, OPERATOR_AND, make_convert(arena, ulong_type, byte),
                                         ~mask >> at & 0xff);
        Expression *merged = make_binary(arena, OPERATOR_OR, kept,
                                         with_constant(body, OPERATOR_SHIFT_RIGHT, bits, at));
        build_assign(&body->builder, byte, make_convert(arena, byte_type, merged));
    }
}

Value load(Body *body, Place place)
{
    if (place.type->kind == C_ARRAY || place.type->kind == C_FUNCTION)
        return (Value){decay(body->arena, place.type), place.address};
    if (place.type->kind == C_VOID)
        return (Value){place.type, NULL};
    if (place.type->is_atomic)
        return atomic_read(body, place, sequential_ordering(true));
    return (Value){place.type, place.bit_width ? load_bits(body, place)
                                               : access(body, place, place.type->ir, 0)};
}

void store(Body *body, Place place, Value value)
{
    Expression *converted = convert_value(body, value, place.type).expression;
    if (place.type->is_atomic)
        atomic_swap(body, place, (Value){place.type, converted}, sequential_ordering(false));
    else if (place.bit_width)
        store_bits(body, place, converted);
    else
        build_assign(&body->builder, access(body, place, place.type->ir, 0), converted);
}
