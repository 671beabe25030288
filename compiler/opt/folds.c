#include "opt/folds.h"

#include "analysis/loops.h"
#include "analysis/reductions.h"
#include "ir/walk.h"

static Variable *as_variable(const Expression *expression)
{
    return expression->kind == EXPRESSION_VARIABLE ? expression->variable : NULL;
}

Variable *array_of(const Expression *place)
{
    if (place->kind != EXPRESSION_LOAD)
        return place->kind == EXPRESSION_PART ? place->variable : NULL;
    return as_variable(without_offset(place->operands[0]));
}

Variable *index_of(const Expression *place)
{
    const Expression *offset = place->operands[0];
    if (place->kind == EXPRESSION_LOAD) {
        if (offset->kind != EXPRESSION_BINARY)
            return NULL;
        offset = offset->operands[1];
    }
    if (place->type.size > 1) {
        if (offset->kind != EXPRESSION_BINARY || offset->operation != OPERATOR_MULTIPLY ||
            !is_integer_constant(offset->operands[1], place->type.size))
            return NULL;
        offset = offset->operands[0];
    }
    Variable *index =
        as_variable(offset->kind == EXPRESSION_CONVERT ? offset->operands[0] : offset);
    return index && index->type.kind == TYPE_INTEGER && index->type.size >= 4 ? index : NULL;
}

// Whether the expression depends on nothing but one element, which the fold learns.
static bool find_element(Fold *fold, Expression *expression)
{
    if (array_of(expression)) {
        fold->element = fold->element ? fold->element : expression;
        return same_expression(fold->element, expression) && !expression->is_volatile &&
               expression->type.kind == TYPE_INTEGER && index_of(expression) == fold->index;
    }
    for (unsigned i = 0; i < expression->operand_count; i++)
        if (!find_element(fold, expression->operands[i]))
            return false;
    return expression->kind == EXPRESSION_INTEGER || expression->kind == EXPRESSION_UNARY ||
           expression->kind == EXPRESSION_BINARY || expression->kind == EXPRESSION_CONVERT ||
           expression->kind == EXPRESSION_SELECT;
}

static bool find_body(Values *values, const Liveness *liveness, Fold *fold)
{
    FOR_EACH (instruction, fold->body->instructions)
        if (instruction->kind != INSTRUCTION_ASSIGN || !as_variable(instruction->target))
            return false;
    find_values_at_exit(values, fold->body);
    FOR_EACH (variable, values->assigned) {
        if (variable == fold->index || !may_be_read(liveness, fold->header, variable))
            continue;
        if (fold->total)
            return false;
        fold->total = variable;
    }
    if (!fold->total || !is_successor(values->held[fold->index->index], fold->index) ||
        mentions_variable(fold->bound, fold->total) || mentions_variable(fold->bound, fold->index))
        return false;
    fold->term =
        find_term(values->arena, values->held[fold->total->index], fold->total, &fold->reduction);
    return fold->term && find_element(fold, fold->term) && fold->element;
}

// An inlined helper has its bound in a variable of its own.
static void look_through_copy(const Values *values, Fold *fold)
{
    Expression *original = value_now(values, fold->bound);
    FOR_EACH (variable, values->assigned)
        if (mentions_variable(original, variable))
            return;
    if (!contains_kind(original, EXPRESSION_UNDEFINED) && !mentions_variable(original, fold->total))
        fold->bound = original;
}

bool find_fold(Values *values, const BlockFlow *flow, const Liveness *liveness, Block *header,
               Fold *fold)
{
    const Expression *test = find_loop_test(flow, header);
    const BlockList *ways_in = &flow[header->index].predecessors;
    if (!test || test->operation != OPERATOR_LESS || header->instructions.count ||
        ways_in->count != 2)
        return false;
    *fold = (Fold){.header = header,
                   .body = header->exit.targets[0],
                   .index = test->operands[0]->variable,
                   .bound = test->operands[1]};
    if (fold->body->exit.kind != EXIT_JUMP || fold->body->exit.targets[0] != header ||
        flow[fold->body->index].predecessors.count != 1 || !find_body(values, liveness, fold))
        return false;
    fold->array = array_of(fold->element);
    find_values_at_exit(values, ways_in->items[ways_in->items[0] == fold->body]);
    look_through_copy(values, fold);
    const Expression *first = values->held[fold->index->index];
    return first && is_integer_constant(first, 0);
}

static Expression *replace_element(Expression *expression, void *value)
{
    return array_of(expression) ? value : expression;
}

Expression *term_for(Arena *arena, const Fold *fold, Expression *value)
{
    return rewrite_expression(arena, fold->term, replace_element, value);
}
