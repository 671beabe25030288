#include "ir/verify.h"

#include "ir/walk.h"

typedef struct {
    const Function *function;
    Location location; // Of what is being looked at.
    Fault fault;
} Verifier;

static void require(Verifier *verifier, bool holds, const char *fault)
{
    if (!holds && !verifier->fault.what)
        verifier->fault = (Fault){fault, verifier->location};
}

static bool is_scalar(Type type)
{
    return type.kind == TYPE_INTEGER || type.kind == TYPE_FLOAT || type.kind == TYPE_POINTER;
}

static bool is_condition(const Expression *expression)
{
    return expression->type.kind == TYPE_INTEGER || expression->type.kind == TYPE_POINTER;
}

// C would promote narrower operands again when the kernel is compiled.
static bool is_promoted(Type type)
{
    return is_scalar(type) && type.size >= 4;
}

static bool binary_is_typed(const Expression *expression)
{
    const Expression *left = expression->operands[0], *right = expression->operands[1];
    switch (expression->operation) {
    case OPERATOR_LOGICAL_AND:
    case OPERATOR_LOGICAL_OR:
        return is_condition(left) && is_condition(right);
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT:
        return is_promoted(left->type) && left->type.kind == TYPE_INTEGER &&
               right->type.kind == TYPE_INTEGER;
    default:
        if (expression->type.kind == TYPE_POINTER)
            return left->type.kind == TYPE_POINTER && same_type(right->type, long_type);
        return same_type(left->type, right->type) &&
               (is_comparison(expression->operation) ? is_scalar(left->type)
                                                     : is_promoted(left->type));
    }
}

static bool is_typed(const Expression *expression)
{
    Expression *const *operands = expression->operands;
    switch (expression->kind) {
    case EXPRESSION_VARIABLE:
        return same_type(expression->type, expression->variable->type);
    case EXPRESSION_PART:
        return same_type(operands[0]->type, long_type);
    case EXPRESSION_LOAD:
        return operands[0]->type.kind == TYPE_POINTER &&
               (region_of(expression) ? operands[1]->type.kind == TYPE_REGION
                                      : !expression->is_tested);
    case EXPRESSION_UNARY:
        return expression->operation == OPERATOR_NOT ? is_condition(operands[0])
                                                     : is_promoted(operands[0]->type);
    case EXPRESSION_BINARY:
        return binary_is_typed(expression);
    case EXPRESSION_CONVERT:
        return is_scalar(expression->type) && is_scalar(operands[0]->type);
    case EXPRESSION_SELECT:
        return is_condition(operands[0]) && same_type(operands[1]->type, operands[2]->type);
    case EXPRESSION_PRIMITIVE:
        return expression->primitive->kind != PRIMITIVE_ACTION;
    default:
        return true;
    }
}

static void verify_expression(const Expression *expression, void *context)
{
    Verifier *verifier = context;
    const VariableList *variables = &verifier->function->variables;
    const Variable *variable = variable_of(expression);
    require(verifier,
            !variable || (variable->index < variables->count &&
                          variables->items[variable->index] == variable),
            "a variable of another function");
    require(verifier, expression->type.kind != TYPE_VOID, "a void value");
    require(verifier, is_typed(expression), "operands of the wrong type");
}

static void verify_arguments(Verifier *verifier, const Function *callee,
                             const ExpressionList *arguments)
{
    bool match = arguments->count == callee->parameters.count;
    FOR_EACH (argument, *arguments)
        match = match && same_type(argument->type, callee->parameters.items[argument_index]->type);
    require(verifier, match, "arguments that do not match the callee's parameters");
}

static void verify_instruction(Verifier *verifier, const Instruction *instruction)
{
    const Expression *target = instruction->target;
    require(verifier, !target || is_place(target), "a target that is not a place");
    if (instruction->kind == INSTRUCTION_ASSIGN)
        require(verifier, target && same_type(target->type, instruction->arguments.items[0]->type),
                "an assignment between different types");
    if (instruction->kind == INSTRUCTION_PARALLEL_FOR) {
        const ExpressionList *all = &instruction->arguments;
        require(verifier,
                !target && all->count > LOOP_FIRST &&
                    same_type(all->items[LOOP_COUNT]->type, ulong_type) &&
                    same_type(all->items[LOOP_STRIDE]->type, long_type),
                "a malformed parallel_for");
        ExpressionList arguments = callee_arguments(instruction);
        verify_arguments(verifier, instruction->callee, &arguments);
    } else if (instruction->callee) {
        verify_arguments(verifier, instruction->callee, &instruction->arguments);
        require(verifier, !target || same_type(target->type, instruction->callee->result),
                "a result of the wrong type");
    }
}

static void verify_exit(Verifier *verifier, const Block *block)
{
    const Function *function = verifier->function;
    const Exit *exit = &block->exit;
    require(verifier, exit->kind != EXIT_NONE, "a block without an exit");
    for (unsigned i = 0; i < successor_count(block); i++) {
        size_t index = exit->targets[i]->index;
        require(verifier,
                index < function->blocks.count && function->blocks.items[index] == exit->targets[i],
                "a jump out of the function");
    }
    if (exit->kind == EXIT_BRANCH)
        require(verifier, is_condition(exit->value), "a branch on something other than an integer");
    if (exit->kind == EXIT_RETURN)
        require(verifier, same_type(exit->value ? exit->value->type : void_type, function->result),
                "a return of the wrong type");
    if (exit->kind == EXIT_SUSPEND && exit->suspension->callee)
        verify_arguments(verifier, exit->suspension->callee, &exit->suspension->arguments);
}

Fault verify_function(Arena *arena, const Function *function)
{
    Verifier verifier = {.function = function};
    InstructionList instructions = all_instructions(arena, function);
    FOR_EACH (instruction, instructions) {
        verifier.location = instruction->location;
        verify_instruction(&verifier, instruction);
        visit_instruction(instruction, verify_expression, &verifier);
    }
    FOR_EACH (block, function->blocks) {
        verifier.location = block->exit.location;
        require(&verifier, block->index == block_index, "a block with the wrong index");
        verify_exit(&verifier, block);
        visit_exit(&block->exit, verify_expression, &verifier);
    }
    return verifier.fault;
}
