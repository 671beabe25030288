#include "ir/print.h"

#include "ir/expression.h"

#include <inttypes.h>

static void print_type(FILE *out, Type type)
{
    if (type.kind == TYPE_INTEGER)
        fprintf(out, "%c%" PRIu64, type.is_signed ? 'i' : 'u', 8 * type.size);
    else if (type.kind == TYPE_FLOAT)
        fprintf(out, "f%" PRIu64, 8 * type.size);
    else if (type.kind == TYPE_BYTES)
        fprintf(out, "bytes%" PRIu64, type.size);
    else if (type.kind == TYPE_REGION)
        fputs("region", out);
    else
        fputs(type.kind == TYPE_POINTER ? "pointer" : "void", out);
}

static void print_variable(FILE *out, const Variable *variable)
{
    fprintf(out, "%s.%zu", variable->name ? variable->name : "t", variable->index);
}

static void print_variables(FILE *out, const VariableList *variables)
{
    FOR_EACH (variable, *variables) {
        fputs(variable_index ? ", " : "", out);
        print_variable(out, variable);
        fputs(": ", out);
        print_type(out, variable->type);
    }
}

static void print_expression(FILE *out, const Expression *expression);

static void print_operands(FILE *out, Expression *const *operands, size_t count,
                           const char *separator)
{
    fputc('(', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? separator : "", out);
        print_expression(out, operands[i]);
    }
    fputc(')', out);
}

static void print_expression(FILE *out, const Expression *expression)
{
    char separator[8] = ", ";
    switch (expression->kind) {
    case EXPRESSION_INTEGER:
        fprintf(out, expression->type.is_signed ? "%" PRId64 : "%" PRIu64, expression->integer);
        return;
    case EXPRESSION_FLOAT:
        fprintf(out, "%a", expression->real);
        return;
    case EXPRESSION_UNDEFINED:
        fputs("undefined", out);
        return;
    case EXPRESSION_OBJECT:
        fprintf(out, "@%s",
                expression->object->kind == OBJECT_STRING ? "string" : expression->object->name);
        return;
    case EXPRESSION_ADDRESS:
    case EXPRESSION_VARIABLE:
        fputs(expression->kind == EXPRESSION_ADDRESS ? "&" : "", out);
        print_variable(out, expression->variable);
        return;
    case EXPRESSION_PART:
        print_variable(out, expression->variable);
        fputc(':', out);
        print_type(out, expression->type);
        break;
    case EXPRESSION_LOAD:
    case EXPRESSION_CONVERT:
        fputs(expression->kind == EXPRESSION_LOAD ? "*" : "", out);
        print_type(out, expression->type);
        break;
    case EXPRESSION_UNARY:
        fputs(operator_spelling(expression->operation), out);
        break;
    case EXPRESSION_BINARY:
        snprintf(separator, sizeof separator, " %s ", operator_spelling(expression->operation));
        break;
    case EXPRESSION_SELECT:
        fputs("select", out);
        break;
    case EXPRESSION_PRIMITIVE:
        fputs(expression->primitive->name, out);
        break;
    }
    print_operands(out, expression->operands, expression->operand_count, separator);
}

static void print_call(FILE *out, const char *verb, const char *name,
                       const ExpressionList *arguments)
{
    fprintf(out, "%s%s", verb, name);
    print_operands(out, arguments->items, arguments->count, ", ");
}

static void print_instructions(FILE *out, const char *prefix, const InstructionList *instructions);

static void print_spawn(FILE *out, const Instruction *instruction)
{
    const Spawn *spawn = instruction->spawn;
    print_call(out, spawn->is_ordered ? "spawn ordered " : "spawn ", instruction->callee->name,
               &instruction->arguments);
    if (spawn->result) {
        fputs(" -> ", out);
        print_variable(out, spawn->result);
    }
    print_instructions(out, "    returned: ", &spawn->inlet);
    print_instructions(out, "    stolen: ", &spawn->on_steal);
    print_instructions(out, "    late: ", &spawn->late_inlet);
}

static void print_instructions(FILE *out, const char *prefix, const InstructionList *instructions)
{
    FOR_EACH (instruction, *instructions) {
        fprintf(out, "\n    %s", prefix);
        if (instruction->target) {
            print_expression(out, instruction->target);
            fputs(" = ", out);
        }
        switch (instruction->kind) {
        case INSTRUCTION_ASSIGN:
            print_expression(out, instruction->arguments.items[0]);
            break;
        case INSTRUCTION_CALL:
            print_call(out, "call ", instruction->callee->name, &instruction->arguments);
            break;
        case INSTRUCTION_PRIMITIVE:
            print_call(out, "", instruction->primitive->name, &instruction->arguments);
            break;
        case INSTRUCTION_PARALLEL_FOR:
            print_call(out, "parallel_for ", instruction->callee->name, &instruction->arguments);
            break;
        case INSTRUCTION_SPAWN:
            print_spawn(out, instruction);
            break;
        case INSTRUCTION_SYNC:
            fputs("sync", out);
            break;
        case INSTRUCTION_TAKE_RESULT:
            fputs("result", out);
            break;
        case INSTRUCTION_TAKE_SLOT:
            fputs("result slot", out);
            break;
        }
    }
}

static void print_suspension(FILE *out, const Suspension *suspension)
{
    static const char *const kinds[] = {"start", "call ", "spawn ", "wait", "pause", "yield"};
    fputs("suspend ", out);
    if (suspension->callee)
        print_call(out, kinds[suspension->kind], suspension->callee->name, &suspension->arguments);
    else
        fputs(kinds[suspension->kind], out);
    fputs(" saving {", out);
    print_variables(out, &suspension->saved);
    fputc('}', out);
}

static void print_exit(FILE *out, const Exit *exit)
{
    static const char *const kinds[] = {"unfinished", "jump", "branch", "return", ""};
    fprintf(out, "\n    %s", kinds[exit->kind]);
    if (exit->kind == EXIT_SUSPEND)
        print_suspension(out, exit->suspension);
    if (exit->value) {
        fputc(' ', out);
        print_expression(out, exit->value);
    }
    for (size_t i = 0; i < COUNT_OF(exit->targets) && exit->targets[i]; i++)
        fprintf(out, " b%zu", exit->targets[i]->index);
}

void print_function(FILE *out, const Function *function)
{
    fprintf(out, "%s %s(", function->is_coroutine ? "coroutine" : "function", function->name);
    print_variables(out, &function->parameters);
    fputs(") -> ", out);
    print_type(out, function->result);
    FOR_EACH (block, function->blocks) {
        fprintf(out, "\nb%zu:", block->index);
        print_instructions(out, "", &block->instructions);
        print_exit(out, &block->exit);
    }
    fputs("\n\n", out);
}
