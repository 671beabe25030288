#include "ir/clone.h"

#include "ir/walk.h"

Cloner start_cloning(Arena *arena, const Function *source, Function *destination)
{
    size_t count = source->variables.count;
    return (Cloner){arena, destination, NEW_ARRAY(arena, Variable *, count),
                    NEW_ARRAY(arena, Expression *, count)};
}

Variable *clone_variable(Cloner *cloner, const Variable *variable)
{
    Variable **copy = &cloner->copies[variable->index];
    if (!*copy)
        *copy = add_variable(cloner->arena, cloner->destination, variable->name, variable->type);
    return *copy;
}

Expression *clone_expression(Cloner *cloner, const Expression *expression)
{
    if (!expression)
        return NULL;
    Expression model = *expression, *operands[MAX_OPERANDS] = {0};
    const Variable *variable = variable_of(expression);
    if (variable && cloner->values[variable->index])
        return cloner->values[variable->index];
    if (variable)
        model.variable = clone_variable(cloner, variable);
    for (unsigned i = 0; i < expression->operand_count; i++)
        operands[i] = clone_expression(cloner, expression->operands[i]);
    return remake_expression(cloner->arena, &model, operands);
}

void clone_instruction(Cloner *cloner, Builder *builder, const Instruction *instruction)
{
    Instruction copy = *instruction;
    copy.target = clone_expression(cloner, instruction->target);
    copy.arguments = NO_ARGUMENTS;
    FOR_EACH (argument, instruction->arguments)
        LIST_PUSH(cloner->arena, copy.arguments, clone_expression(cloner, argument));
    build_instruction(builder, copy);
}

Block *split_block(Arena *arena, Function *function, Block *block, size_t position)
{
    Block *rest = add_block(arena, function);
    // The two divide the array between them, so that splitting a block often stays linear.
    size_t count = block->instructions.count - position;
    if (count)
        rest->instructions = (InstructionList){block->instructions.items + position, count, count};
    rest->exit = block->exit;
    block->instructions.count = block->instructions.capacity = position;
    block->exit = (Exit){0};
    return rest;
}
