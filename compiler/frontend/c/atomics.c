// Atomic operations, on the bits of a value. See runtime/kernel/atomics.cl.
#include "frontend/lifter.h"

static bool has_atomic_size(Type type)
{
    return type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
}

static Expression *reread_as(Body *body, Expression *value, Type type)
{
    Variable *copy = add_variable(body->arena, body->builder.function, NULL, value->type);
    build_set(&body->builder, copy, value);
    return make_load(body->arena, type, make_address(body->arena, copy));
}

static Expression *change_form(Body *body, Expression *value, Type type, Type meaning)
{
    bool converts = meaning.kind == TYPE_INTEGER || meaning.kind == TYPE_POINTER;
    return converts ? make_convert(body->arena, type, value) : reread_as(body, value, type);
}

static Expression *to_bits(Body *body, Place object, Value value)
{
    Type type = object.type->ir;
    return change_form(body, convert_value(body, value, object.type).expression,
                       integer_type(type.size, false), type);
}

static Value from_bits(Body *body, Place object, Expression *bits)
{
    return (Value){object.type, change_form(body, bits, object.type->ir, object.type->ir)};
}

// `name` is the primitive for 32 bits. Returns the old bits.
static Expression *operate(Body *body, PrimitiveName name, Place object, ExpressionList operands)
{
    Builder *builder = &body->builder;
    Type bits = integer_type(object.type->ir.size, false);
    ExpressionList arguments =
        ARGUMENTS(builder, object.address, make_integer(body->arena, uint_type, bits.size));
    FOR_EACH (operand, operands)
        LIST_PUSH(body->arena, arguments, operand);
    if (bits.size == 8)
        name += PRIMITIVE_LOAD_64 - PRIMITIVE_LOAD_32;
    return build_primitive(builder, primitive(name), bits, arguments);
}

static void mark(Body *body, PrimitiveName name)
{
    build_primitive(&body->builder, primitive(name), void_type, NO_ARGUMENTS);
}

// Returns false if the device cannot do the access.
static bool begin_access(Body *body, Place *object, Ordering ordering)
{
    if (!has_atomic_size(object->type->ir) || object->is_unaligned) {
        keep_on_host(body, "a device has atomic objects only of 1, 2, 4 or 8 aligned bytes");
        return false;
    }
    object->address = build_snapshot(&body->builder, object->address);
    if (ordering.releases)
        mark(body, PRIMITIVE_RELEASE_MEMORY);
    return true;
}

// A task that ignores the value cannot have learnt that anything is ready for it.
static void end_access(Body *body, Ordering ordering)
{
    if (ordering.is_observed)
        mark(body, ordering.acquires ? PRIMITIVE_ACQUIRE_MEMORY : PRIMITIVE_POLL);
}

void atomic_fence(Body *body, Ordering ordering)
{
    if (ordering.releases)
        mark(body, PRIMITIVE_RELEASE_MEMORY);
    if (ordering.acquires)
        mark(body, PRIMITIVE_ACQUIRE_MEMORY);
}

Value atomic_read(Body *body, Place object, Ordering ordering)
{
    if (!begin_access(body, &object, ordering))
        return unknown_value(body, object.type);
    Expression *bits = operate(body, PRIMITIVE_LOAD_32, object, NO_ARGUMENTS);
    end_access(body, ordering);
    return from_bits(body, object, bits);
}

Value atomic_swap(Body *body, Place object, Value value, Ordering ordering)
{
    if (!begin_access(body, &object, ordering))
        return unknown_value(body, object.type);
    Expression *bits = operate(body, PRIMITIVE_EXCHANGE_32, object,
                               ARGUMENTS(&body->builder, to_bits(body, object, value)));
    end_access(body, ordering);
    return from_bits(body, object, bits);
}

Comparison atomic_compare_swap(Body *body, Place object, Value expected, Value desired,
                               Ordering ordering)
{
    Builder *builder = &body->builder;
    if (!begin_access(body, &object, ordering))
        return (Comparison){unknown_value(body, object.type),
                            unknown_value(body, number_type(body->arena, int_type)).expression};
    Expression *wanted = build_snapshot(builder, to_bits(body, object, expected));
    Expression *bits = operate(body, PRIMITIVE_COMPARE_SWAP_32, object,
                               ARGUMENTS(builder, wanted, to_bits(body, object, desired)));
    end_access(body, ordering);
    return (Comparison){from_bits(body, object, bits),
                        make_binary(body->arena, OPERATOR_EQUAL, bits, wanted)};
}

static Value updated_value(Body *body, Place object, Value old, Update update)
{
    Value value = combine(body, update.use, update.operation, old, update.operand);
    if (update.is_inverted)
        value.expression = make_unary(body->arena, OPERATOR_COMPLEMENT, value.expression);
    return convert_value(body, value, object.type);
}

// NULL if the device has no instruction for the update.
static Expression *update_directly(Body *body, Place object, Update update)
{
    static const PrimitiveName names[OPERATOR_LOGICAL_OR + 1] = {
        [OPERATOR_ADD] = PRIMITIVE_FETCH_ADD_32,
        [OPERATOR_SUBTRACT] = PRIMITIVE_FETCH_ADD_32,
        [OPERATOR_AND] = PRIMITIVE_FETCH_AND_32,
        [OPERATOR_OR] = PRIMITIVE_FETCH_OR_32,
        [OPERATOR_XOR] = PRIMITIVE_FETCH_XOR_32};
    Expression *operand = update.operand.expression;
    if (!names[update.operation] || update.is_inverted || object.type->kind != C_NUMBER ||
        object.type->ir.kind != TYPE_INTEGER || operand->type.kind != TYPE_INTEGER)
        return NULL;
    operand = make_convert(body->arena, ulong_type, operand);
    if (update.operation == OPERATOR_SUBTRACT)
        operand = make_unary(body->arena, OPERATOR_NEGATE, operand);
    operand = make_convert(body->arena, integer_type(object.type->ir.size, false), operand);
    return operate(body, names[update.operation], object, ARGUMENTS(&body->builder, operand));
}

static Expression *update_by_retrying(Body *body, Place object, Update update)
{
    Builder *builder = &body->builder;
    Expression *seen = operate(body, PRIMITIVE_LOAD_32, object, NO_ARGUMENTS);
    if (!clang_Cursor_isNull(body->spawned_call)) {
        keep_on_host(body, "a device cannot apply a spawn's result to this atomic object");
        return seen;
    }
    Block *again = new_block(builder), *done = new_block(builder);
    build_fall_into(builder, again);
    Expression *old = build_snapshot(builder, seen);
    Value value = updated_value(body, object, from_bits(body, object, old), update);
    build_assign(builder, seen,
                 operate(body, PRIMITIVE_COMPARE_SWAP_32, object,
                         ARGUMENTS(builder, old, to_bits(body, object, value))));
    build_branch(builder, make_binary(body->arena, OPERATOR_EQUAL, seen, old), done, again);
    builder->block = done;
    return seen;
}

Value atomic_update(Body *body, Place object, Update update, Ordering ordering)
{
    update.operand.expression = build_snapshot(&body->builder, update.operand.expression);
    if (!begin_access(body, &object, ordering))
        return unknown_value(body, object.type);
    Expression *bits = update_directly(body, object, update);
    bits = bits ? bits : update_by_retrying(body, object, update);
    end_access(body, ordering);
    Value old = from_bits(body, object, bits);
    return update.yields_old ? old : updated_value(body, object, old, update);
}
