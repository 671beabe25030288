// Complex numbers are pairs of floats in a run of bytes. As in C11 G.5, a real operand is not made
// complex first, which would change zeros and infinities.
#include "frontend/lifter.h"

typedef struct {
    Expression *real, *imaginary; // The second is NULL for a real number.
} Parts;

Place complex_part(Body *body, Place whole, bool is_imaginary)
{
    whole.type = whole.type->element;
    whole.address =
        make_constant_offset(body->arena, whole.address, is_imaginary ? whole.type->ir.size : 0);
    return whole;
}

static Parts split(Body *body, Value value, const CType *part)
{
    if (value.type->kind != C_COMPLEX)
        return (Parts){build_snapshot(&body->builder, convert_value(body, value, part).expression),
                       NULL};
    Place copy = temporary_place(body, value.type);
    store(body, copy, value);
    return (Parts){
        convert_value(body, load(body, complex_part(body, copy, false)), part).expression,
        convert_value(body, load(body, complex_part(body, copy, true)), part).expression};
}

static Expression *imaginary_part(Body *body, Parts parts)
{
    return parts.imaginary ? parts.imaginary : make_zero(body->arena, parts.real->type);
}

Value make_complex(Body *body, const CType *type, Expression *real, Expression *imaginary)
{
    Place result = temporary_place(body, type);
    store(body, complex_part(body, result, false), (Value){type->element, real});
    store(body, complex_part(body, result, true), (Value){type->element, imaginary});
    return load(body, result);
}

Value convert_complex(Body *body, Value value, const CType *type)
{
    Arena *arena = body->arena;
    Parts parts = split(body, value, (type->kind == C_COMPLEX ? type : value.type)->element);
    if (type->kind == C_COMPLEX)
        return make_complex(body, type, parts.real, imaginary_part(body, parts));
    Expression *real = type->kind != C_BOOL
                           ? parts.real
                           : make_binary(arena, OPERATOR_LOGICAL_OR, make_truth(arena, parts.real),
                                         make_truth(arena, parts.imaginary));
    return convert_value(body, (Value){number_type(arena, real->type), real}, type);
}

// `~` is GNU C's conjugate.
Value apply_complex_unary(Body *body, Operator operation, Value operand)
{
    Parts parts = split(body, operand, operand.type->element);
    if (operation == OPERATOR_NEGATE)
        parts.real = make_unary(body->arena, OPERATOR_NEGATE, parts.real);
    return make_complex(body, operand.type, parts.real,
                        make_unary(body->arena, OPERATOR_NEGATE, parts.imaginary));
}

static const CType *common_complex_type(Arena *arena, const CType *left, const CType *right)
{
    const CType *wider = NULL;
    for (int i = 0; i < 2; i++) {
        const CType *part = i ? right : left;
        part = part->kind == C_COMPLEX ? part->element : part;
        if (part->ir.kind == TYPE_FLOAT && (!wider || part->ir.size > wider->ir.size))
            wider = part;
    }
    return complex_type(arena, wider);
}

// Where at least one operand is real, or the operator adds or subtracts.
static Expression *combine_imaginary(Arena *arena, Operator operation, Parts left, Parts right)
{
    if (operation == OPERATOR_MULTIPLY || operation == OPERATOR_DIVIDE)
        return make_binary(arena, operation, left.imaginary ? left.imaginary : left.real,
                           right.imaginary ? right.imaginary : right.real);
    if (left.imaginary && right.imaginary)
        return make_binary(arena, operation, left.imaginary, right.imaginary);
    if (left.imaginary)
        return left.imaginary;
    return operation == OPERATOR_ADD ? right.imaginary
                                     : make_unary(arena, OPERATOR_NEGATE, right.imaginary);
}

Value combine_complex(Body *body, CXCursor use, Operator operation, Value left, Value right)
{
    Arena *arena = body->arena;
    const CType *type = common_complex_type(arena, left.type, right.type);
    Parts a = split(body, left, type->element), b = split(body, right, type->element);
    if (is_comparison(operation))
        return (Value){
            number_type(arena, int_type),
            make_binary(
                arena, operation == OPERATOR_EQUAL ? OPERATOR_LOGICAL_AND : OPERATOR_LOGICAL_OR,
                make_binary(arena, operation, a.real, b.real),
                make_binary(arena, operation, imaginary_part(body, a), imaginary_part(body, b)))};
    if (operation == OPERATOR_DIVIDE && b.imaginary)
        return unsupported(body, use, "host compilers disagree on how complex division rounds");
    if (operation == OPERATOR_MULTIPLY && a.imaginary && b.imaginary)
        return (Value){
            type,
            call_library(body, type->ir.size == 8 ? "complex_productf" : "complex_product",
                         ARGUMENTS(&body->builder, a.real, a.imaginary, b.real, b.imaginary))};
    return make_complex(body, type, make_binary(arena, operation, a.real, b.real),
                        combine_imaginary(arena, operation, a, b));
}
