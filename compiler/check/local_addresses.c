// Neither the order of statements nor the caller is taken into account, so the answer errs towards
// finding an escape.
#include "check/local_addresses.h"

#include "analysis/calls.h"
#include "ir/walk.h"
#include "support/map.h"

typedef struct {
    Arena *arena;
    const Function *task;
    const Function *function; // The one being scanned.
    Map holders;              // Variables, and functions for their results, that may hold one.
    bool is_in_memory;        // A variable whose own address is taken holds one.
    bool changed;
    Location escape;
} Trace;

static bool is_holder(const Trace *trace, const void *subject)
{
    return map_find(&trace->holders, (const void *)&subject, sizeof subject);
}

static void add_holder(Trace *trace, const void *subject)
{
    trace->changed |= !is_holder(trace, subject);
    map_set(trace->arena, &trace->holders, (const void *)&subject, sizeof subject, trace);
}

static bool may_hold_address(const Trace *trace, const Expression *value)
{
    Expression *const *operands = value->operands;
    switch (value->kind) {
    case EXPRESSION_ADDRESS:
        return trace->function == trace->task || is_holder(trace, value->variable);
    case EXPRESSION_VARIABLE:
    case EXPRESSION_PART:
        return is_holder(trace, value->variable);
    case EXPRESSION_LOAD:
        return trace->is_in_memory && may_hold_address(trace, operands[0]);
    case EXPRESSION_SELECT:
        return may_hold_address(trace, operands[1]) || may_hold_address(trace, operands[2]);
    case EXPRESSION_BINARY:
        if (is_comparison(value->operation) ||
            (value->operation == OPERATOR_SUBTRACT && operands[0]->type.kind == TYPE_POINTER))
            return false;
        break;
    default:
        break;
    }
    for (unsigned i = 0; i < value->operand_count; i++)
        if (may_hold_address(trace, operands[i]))
            return true;
    return false;
}

static void note_escape(Trace *trace, Location location)
{
    if (!trace->escape.file)
        trace->escape = trace->function->kind == FUNCTION_SOURCE && location.file
                            ? location
                            : trace->task->location;
}

static void scan_instruction(Trace *trace, const Instruction *instruction)
{
    const Function *callee = instruction->callee;
    bool is_held = callee && is_holder(trace, callee);
    ExpressionList arguments = callee_arguments(instruction);
    FOR_EACH (argument, arguments) {
        if (!may_hold_address(trace, argument))
            continue;
        if (!callee)
            is_held = true;
        else if (callee == trace->task)
            note_escape(trace, instruction->location);
        else
            add_holder(trace, callee->parameters.items[argument_index]);
    }
    if (!is_held || !instruction->target)
        return;
    if (instruction->target->kind == EXPRESSION_LOAD)
        note_escape(trace, instruction->location);
    else
        add_holder(trace, instruction->target->variable);
}

static void scan_function(Trace *trace, const Function *function)
{
    trace->function = function;
    InstructionList instructions = all_instructions(trace->arena, function);
    FOR_EACH (instruction, instructions)
        scan_instruction(trace, instruction);
    FOR_EACH (block, function->blocks)
        if (block->exit.kind == EXIT_RETURN && block->exit.value &&
            may_hold_address(trace, block->exit.value))
            add_holder(trace, function);
    const bool *escapes = find_escaping_variables(trace->arena, function);
    FOR_EACH (variable, function->variables)
        if (escapes[variable->index] && is_holder(trace, variable) && !trace->is_in_memory)
            trace->is_in_memory = trace->changed = true;
}

Location find_escape_of_local(const Program *program, Function *task)
{
    Trace trace = {.arena = program->arena, .task = task};
    const bool *is_reached = find_reachable(program, &(FunctionList){&task, 1, 1});
    do {
        trace.changed = false;
        FOR_EACH (function, program->functions)
            if (is_reached[function->index])
                scan_function(&trace, function);
    } while (trace.changed);
    return trace.escape;
}
