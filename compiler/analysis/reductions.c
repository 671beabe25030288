#include "analysis/reductions.h"

#include "ir/expression.h"

Expression *reduction_identity(Arena *arena, Reduction reduction, Type type)
{
    uint64_t lowest = type.is_signed ? UINT64_C(1) << (8 * type.size - 1) : 0;
    const uint64_t identities[] = {[REDUCE_SUM] = 0, [REDUCE_MAX] = lowest, [REDUCE_MIN] = ~lowest};
    return make_integer(arena, type, identities[reduction]);
}

Expression *reduce(Arena *arena, Reduction reduction, Expression *total, Expression *term)
{
    if (reduction != REDUCE_SUM) {
        Operator beats = reduction == REDUCE_MAX ? OPERATOR_GREATER : OPERATOR_LESS;
        return make_select(arena, make_binary(arena, beats, term, total), term, total);
    }
    // A regrouped sum may overflow where the original did not.
    Type wrapping = integer_type(total->type.size, false);
    return make_convert(arena, total->type,
                        make_binary(arena, OPERATOR_ADD, make_convert(arena, wrapping, total),
                                    make_convert(arena, wrapping, term)));
}

bool selects_extreme(const Expression *select, Reduction reduction)
{
    const Expression *test = select->operands[0];
    if (test->kind != EXPRESSION_BINARY || !is_ordering(test->operation))
        return false;
    bool tests_greater =
        test->operation == OPERATOR_GREATER || test->operation == OPERATOR_GREATER_EQUAL;
    int chosen = tests_greater == (reduction == REDUCE_MAX) ? 0 : 1;
    return same_expression(test->operands[chosen], select->operands[1]) &&
           same_expression(test->operands[!chosen], select->operands[2]);
}

Expression *without_conversion(Expression *value)
{
    bool converts =
        value->kind == EXPRESSION_CONVERT && value->operands[0]->type.kind == TYPE_INTEGER;
    return converts && value->type.kind == TYPE_INTEGER ? value->operands[0] : value;
}

static bool is_total(const Expression *value, const Variable *total)
{
    return value->kind == EXPRESSION_VARIABLE && value->variable == total;
}

Expression *find_term(Arena *arena, Expression *value, const Variable *total, Reduction *reduction)
{
    if (total->type.kind != TYPE_INTEGER || total->type.size < 4)
        return NULL;
    const Expression *sum = without_conversion(value);
    for (int side = 0; side < 2; side++) {
        *reduction = REDUCE_SUM;
        if (sum->kind == EXPRESSION_BINARY && sum->operation == OPERATOR_ADD &&
            sum->type.size >= total->type.size &&
            is_total(without_conversion(sum->operands[side]), total))
            return make_convert(arena, total->type, sum->operands[!side]);
        if (value->kind != EXPRESSION_SELECT || !is_total(value->operands[1 + side], total))
            continue;
        *reduction = selects_extreme(value, REDUCE_MAX) ? REDUCE_MAX : REDUCE_MIN;
        if (selects_extreme(value, *reduction))
            return value->operands[2 - side];
    }
    return NULL;
}
