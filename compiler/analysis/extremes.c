// A selection that only compares depends only on the order of its terms, so trying every order
// settles what it computes.
#include "analysis/extremes.h"

#include "ir/expression.h"

enum { MAX_COMPARED = 6, MAX_DEPTH = 8, NO_RANK = -1 };

typedef struct {
    const ExpressionList *compared;
    int ranks[MAX_COMPARED];
} Order;

static Expression *unconverted(const Expression *term)
{
    while (term->kind == EXPRESSION_CONVERT)
        term = term->operands[0];
    return (Expression *)term;
}

// Literals of two types may stand for one number, as in `x > 0 ? x : 0.0`.
static bool is_same_number(const Expression *a, const Expression *b)
{
    return a == b || (a->kind == EXPRESSION_INTEGER && is_integer_constant(b, a->integer)) ||
           (a->kind == EXPRESSION_FLOAT && b->kind == EXPRESSION_FLOAT && a->real == b->real);
}

static int position_of(const ExpressionList *compared, const Expression *term)
{
    FOR_EACH (other, *compared)
        if (is_same_number(other, unconverted(term)))
            return (int)other_index;
    return NO_RANK;
}

static bool is_logic(const Expression *test)
{
    return (test->kind == EXPRESSION_UNARY && test->operation == OPERATOR_NOT) ||
           (test->kind == EXPRESSION_BINARY && is_logical(test->operation));
}

static bool gather_test(Arena *arena, const Expression *test, ExpressionList *compared, int depth)
{
    test = unconverted(test);
    bool compares = test->kind == EXPRESSION_BINARY && is_comparison(test->operation);
    if (depth > MAX_DEPTH || (!compares && !is_logic(test)))
        return false;
    for (unsigned i = 0; i < test->operand_count; i++) {
        if (!compares && !gather_test(arena, test->operands[i], compared, depth + 1))
            return false;
        if (compares && position_of(compared, test->operands[i]) == NO_RANK)
            LIST_PUSH(arena, *compared, unconverted(test->operands[i]));
    }
    return compared->count <= MAX_COMPARED;
}

static bool gather_choice(Arena *arena, const Expression *term, ExpressionList *compared, int depth)
{
    term = unconverted(term);
    return position_of(compared, term) != NO_RANK ||
           (term->kind == EXPRESSION_SELECT &&
            gather_test(arena, term->operands[0], compared, depth) &&
            gather_choice(arena, term->operands[1], compared, depth + 1) &&
            gather_choice(arena, term->operands[2], compared, depth + 1));
}

static bool holds(const Order *order, const Expression *test)
{
    test = unconverted(test);
    Expression *const *operands = test->operands;
    if (test->operation == OPERATOR_NOT)
        return !holds(order, operands[0]);
    if (test->operation == OPERATOR_LOGICAL_AND)
        return holds(order, operands[0]) && holds(order, operands[1]);
    if (test->operation == OPERATOR_LOGICAL_OR)
        return holds(order, operands[0]) || holds(order, operands[1]);
    int left = order->ranks[position_of(order->compared, operands[0])];
    int right = order->ranks[position_of(order->compared, operands[1])];
    const bool answers[] = {
        [OPERATOR_LESS] = (left < right),        [OPERATOR_GREATER] = (left > right),
        [OPERATOR_LESS_EQUAL] = (left <= right), [OPERATOR_GREATER_EQUAL] = (left >= right),
        [OPERATOR_EQUAL] = (left == right),      [OPERATOR_NOT_EQUAL] = (left != right)};
    return answers[test->operation];
}

static int chosen_rank(const Order *order, const Expression *term)
{
    while (position_of(order->compared, term) == NO_RANK) {
        term = unconverted(term);
        term = term->operands[holds(order, term->operands[0]) ? 1 : 2];
    }
    return order->ranks[position_of(order->compared, term)];
}

// Counts through every assignment of ranks, ties included. Returns false after the last.
static bool next_order(Order *order)
{
    for (size_t i = 0; i < order->compared->count; i++) {
        if (++order->ranks[i] < (int)order->compared->count)
            return true;
        order->ranks[i] = 0;
    }
    return false;
}

bool is_extreme(Arena *arena, const Expression *selection, ExpressionList *compared)
{
    if (!gather_choice(arena, selection, compared, 0))
        return false;
    Order order = {.compared = compared};
    bool is_maximum = true, is_minimum = true;
    do {
        int chosen = chosen_rank(&order, selection);
        for (size_t i = 0; i < compared->count; i++) {
            is_maximum &= chosen >= order.ranks[i];
            is_minimum &= chosen <= order.ranks[i];
        }
    } while (next_order(&order));
    return is_maximum || is_minimum;
}
