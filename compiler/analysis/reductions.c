#include "analysis/reductions.h"

#include "analysis/extremes.h"
#include "ir/expression.h"
#include "ir/walk.h"

static const struct {
    const char *name;
    Operator operation; // For an extreme, the comparison by which a term wins.
} reductions[] = {[REDUCE_SUM] = {"add", OPERATOR_ADD},
                  [REDUCE_MAX] = {"max", OPERATOR_GREATER},
                  [REDUCE_MIN] = {"min", OPERATOR_LESS},
                  [REDUCE_AND] = {"and", OPERATOR_AND},
                  [REDUCE_OR] = {"or", OPERATOR_OR},
                  [REDUCE_XOR] = {"xor", OPERATOR_XOR},
                  [REDUCE_PRODUCT] = {"mul", OPERATOR_MULTIPLY}};

const char *reduction_name(Reduction reduction)
{
    return reductions[reduction].name;
}

bool is_atomic_reduction(Reduction reduction)
{
    return reduction != REDUCE_PRODUCT;
}

bool is_extreme(Reduction reduction)
{
    return reduction == REDUCE_MAX || reduction == REDUCE_MIN;
}

bool are_too_many(const ExpressionList *terms, Reduction reduction)
{
    enum { MAX_EXTREME_TERMS = 6 };
    return is_extreme(reduction) && terms->count > MAX_EXTREME_TERMS;
}

Expression *reduction_identity(Arena *arena, Reduction reduction, Type type)
{
    uint64_t lowest = type.is_signed ? UINT64_C(1) << (8 * type.size - 1) : 0;
    const uint64_t identities[NO_REDUCTION] = {[REDUCE_MAX] = lowest,
                                               [REDUCE_MIN] = ~lowest,
                                               [REDUCE_AND] = UINT64_MAX,
                                               [REDUCE_PRODUCT] = 1};
    return make_integer(arena, type, identities[reduction]);
}

Expression *reduce(Arena *arena, Reduction reduction, Expression *total, Expression *term)
{
    Operator operation = reductions[reduction].operation;
    if (is_extreme(reduction)) {
        term = make_convert(arena, total->type, term);
        return make_select(arena, make_binary(arena, operation, term, total), term, total);
    }
    // Regrouped, it may overflow where the original did not.
    Type wrapping = integer_type(total->type.size, false);
    return make_convert(arena, total->type,
                        make_binary(arena, operation, make_convert(arena, wrapping, total),
                                    make_convert(arena, wrapping, term)));
}

Reduction find_reduction(Arena *arena, const Expression *value, ExpressionList *terms)
{
    if (value->kind == EXPRESSION_SELECT)
        return find_extreme(arena, value, KEEP_NARROWING, terms);
    for (Reduction reduction = 0; value->kind == EXPRESSION_BINARY && reduction < NO_REDUCTION;
         reduction++)
        if (!is_extreme(reduction) && value->operation == reductions[reduction].operation) {
            LIST_PUSH(arena, *terms, value->operands[0]);
            LIST_PUSH(arena, *terms, value->operands[1]);
            return reduction;
        }
    return NO_REDUCTION;
}

// An extreme needs all the bits of its terms. Any other reduction gives the same low bits in any
// type that has them.
static bool serves(Type type, Reduction reduction, Type wanted)
{
    return type.kind == TYPE_INTEGER &&
           (is_extreme(reduction) ? same_type(type, wanted) : type.size >= wanted.size);
}

static void add_terms(Arena *arena, Expression *value, Reduction reduction, Type type,
                      ExpressionList *terms)
{
    ExpressionList parts = {0};
    bool splits = serves(value->type, reduction, type);
    if (splits && value->kind == EXPRESSION_CONVERT &&
        serves(value->operands[0]->type, reduction, type)) {
        add_terms(arena, value->operands[0], reduction, type, terms);
    } else if (splits && reduction == REDUCE_SUM && value->kind == EXPRESSION_BINARY &&
               value->operation == OPERATOR_SUBTRACT &&
               value->operands[0]->type.kind == TYPE_INTEGER) {
        add_terms(arena, value->operands[0], reduction, type, terms);
        Expression *subtracted =
            make_convert(arena, integer_type(type.size, false), value->operands[1]);
        LIST_PUSH(arena, *terms, make_unary(arena, OPERATOR_NEGATE, subtracted));
    } else if (splits && find_reduction(arena, value, &parts) == reduction) {
        FOR_EACH (part, parts)
            add_terms(arena, part, reduction, type, terms);
    } else {
        LIST_PUSH(arena, *terms, value);
    }
}

ExpressionList find_terms(Arena *arena, Expression *value, Reduction reduction, Type type)
{
    ExpressionList terms = {0};
    add_terms(arena, value, reduction, type, &terms);
    return terms;
}

static bool is_same(const Expression *expression, const void *other)
{
    return same_expression(expression, other);
}

Expression *find_term(Arena *arena, Expression *value, const Expression *total,
                      Reduction *reduction)
{
    Type type = total->type;
    for (*reduction = 0; type.kind == TYPE_INTEGER && type.size >= 4 && *reduction < NO_REDUCTION;
         ++*reduction) {
        ExpressionList terms = find_terms(arena, value, *reduction, type);
        Expression *rest = NULL;
        size_t totals = 0;
        FOR_EACH (term, terms) {
            if (same_expression(term, total))
                totals++;
            else
                rest =
                    rest ? reduce(arena, *reduction, rest, term) : make_convert(arena, type, term);
        }
        if (totals == 1 && rest && !are_too_many(&terms, *reduction))
            return find_in_expression(rest, is_same, total) ? NULL : rest;
    }
    return NULL;
}
