#include "analysis/values.h"

#include "ir/walk.h"

// Values share their parts, so the size of a tree can double with each level.
enum { MAX_HEIGHT = 10 };

Values start_values(Arena *arena, const Function *function)
{
    return (Values){.arena = arena,
                    .held = NEW_ARRAY(arena, Expression *, function->variables.count),
                    .escapes = find_escaping_variables(arena, function)};
}

void reset_values(Values *values)
{
    FOR_EACH (variable, values->assigned)
        values->held[variable->index] = NULL;
    values->assigned.count = 0;
}

static Expression *substitute(Expression *expression, void *context)
{
    const Values *values = context;
    Expression *held =
        expression->kind == EXPRESSION_VARIABLE ? values->held[expression->variable->index] : NULL;
    return held ? held : expression;
}

Expression *value_now(const Values *values, Expression *expression)
{
    return rewrite_expression(values->arena, expression, substitute, (void *)values);
}

void step_values(Values *values, const Instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_SPAWN)
        FOR_EACH (step, instruction->spawn->inlet)
            step_values(values, &(Instruction){.kind = INSTRUCTION_CALL, .target = step->target});
    Variable *variable = target_variable(instruction);
    if (!variable)
        return;
    Expression *value = NULL;
    if (instruction->kind == INSTRUCTION_ASSIGN &&
        instruction->target->kind == EXPRESSION_VARIABLE && !values->escapes[variable->index])
        value = value_now(values, instruction->arguments.items[0]);
    if (!values->held[variable->index])
        LIST_PUSH(values->arena, values->assigned, variable);
    values->held[variable->index] = value && value->height <= MAX_HEIGHT
                                        ? value
                                        : make_undefined(values->arena, variable->type);
}

void find_values_at_exit(Values *values, const Block *block)
{
    reset_values(values);
    FOR_EACH (instruction, block->instructions)
        step_values(values, instruction);
}

bool is_successor(const Expression *value, const Variable *variable)
{
    return value && value->kind == EXPRESSION_BINARY && value->operation == OPERATOR_ADD &&
           value->operands[0]->kind == EXPRESSION_VARIABLE &&
           value->operands[0]->variable == variable && is_integer_constant(value->operands[1], 1);
}
