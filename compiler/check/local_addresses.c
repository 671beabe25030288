// Traces back what a task hands on, and each origin of that in turn: an address may hide in an
// integer, a struct or a result. Neither the order of statements nor the caller is taken into
// account, so the answer errs towards finding an escape.
#include "check/local_addresses.h"

#include "analysis/aliases.h"
#include "analysis/calls.h"
#include "ir/walk.h"
#include "support/address_set.h"

// The task, or a function that it reaches.
typedef struct {
    const Function *function;
    InstructionList instructions;
    Definitions definitions;
} Scope;

typedef struct {
    const Scope *scope;
    Origin origin;
} Lead;

typedef struct {
    Arena *arena;
    const Function *task;
    Scope *scopes; // For each function by index.
    LIST(Scope *) reached;
    bool is_in_memory; // A variable whose own address is taken holds one.
    LIST(Lead) leads;  // Those still to be followed.
    AddressSet known;  // These and all that have been.
    bool has_found;
} Search;

static void add_lead(Search *search, const Scope *scope, Origin origin)
{
    const void *key = origin.call ? (const void *)origin.call
                      : origin.value->kind == EXPRESSION_VARIABLE
                          ? (const void *)origin.value->variable
                          : origin.value;
    if (!address_set_has(&search->known, key))
        LIST_PUSH(search->arena, search->leads, (Lead){scope, origin});
    address_set_add(search->arena, &search->known, key);
}

static void trace_back(Search *search, const Scope *scope, const Expression *value)
{
    Trace trace;
    trace_pointer(&scope->definitions, NULL, value, &trace);
    search->has_found |= trace.is_cut_short;
    for (size_t i = 0; i < trace.origin_count; i++)
        add_lead(search, scope, trace.origins[i]);
}

static void trace_result(Search *search, const Scope *scope, const Instruction *instruction)
{
    if (!instruction->callee) {
        FOR_EACH (argument, instruction->arguments)
            trace_back(search, scope, argument);
        return;
    }
    FOR_EACH (block, instruction->callee->blocks)
        if (block->exit.kind == EXIT_RETURN && block->exit.value)
            trace_back(search, &search->scopes[instruction->callee->index], block->exit.value);
}

static void trace_arguments(Search *search, const Function *callee, const Variable *parameter)
{
    size_t position = parameter_position(callee, parameter);
    FOR_EACH (caller, search->reached)
        FOR_EACH (call, caller->instructions)
            if (call->callee == callee && callee != search->task)
                trace_back(search, caller, callee_arguments(call).items[position]);
}

static bool hides_no_address(const Search *search, const Expression *value)
{
    if (value->kind == EXPRESSION_LOAD)
        return !search->is_in_memory;
    return value->kind == EXPRESSION_BINARY &&
           (is_comparison(value->operation) || (value->operation == OPERATOR_SUBTRACT &&
                                                value->operands[0]->type.kind == TYPE_POINTER));
}

static void follow(Search *search, const Scope *scope, Origin origin)
{
    const Expression *value = origin.value;
    if (origin.call) {
        trace_result(search, scope, origin.call);
    } else if (value->kind == EXPRESSION_VARIABLE) {
        trace_arguments(search, scope->function, value->variable);
    } else if (variable_of(value)) {
        search->has_found |= value->kind == EXPRESSION_ADDRESS && scope->function == search->task;
        trace_back(search, scope, make_variable(search->arena, value->variable));
    } else if (!hides_no_address(search, value)) {
        for (unsigned i = 0; i < value->operand_count; i++)
            trace_back(search, scope, value->operands[i]);
    }
}

// Whether any of the leads so far comes from the address of one of the task's variables.
static bool finds_address(Search *search)
{
    while (search->leads.count && !search->has_found) {
        Lead lead = search->leads.items[--search->leads.count];
        follow(search, lead.scope, lead.origin);
    }
    return search->has_found;
}

static bool puts_address_in_memory(Search search)
{
    FOR_EACH (scope, search.reached)
        FOR_EACH (variable, scope->function->variables)
            if (scope->definitions.of[variable->index].escapes)
                trace_back(&search, scope, make_variable(search.arena, variable));
    return finds_address(&search);
}

static bool lets_escape(Search *search, const Scope *scope, const Instruction *instruction)
{
    if (instruction->callee == search->task)
        FOR_EACH (argument, instruction->arguments)
            trace_back(search, scope, argument);
    if (targets_memory(instruction))
        trace_result(search, scope, instruction);
    return finds_address(search);
}

Location find_escape_of_local(const Program *program, Function *task)
{
    if (!has_escaping_variable(task))
        return (Location){0};
    Arena *arena = program->arena;
    Search search = {
        .arena = arena, .task = task, .scopes = NEW_ARRAY(arena, Scope, program->functions.count)};
    const bool *is_reached = find_reachable(program, &(FunctionList){&task, 1, 1});
    FOR_EACH (function, program->functions)
        if (is_reached[function->index]) {
            search.scopes[function->index] = (Scope){function, all_instructions(arena, function),
                                                     find_definitions(arena, function)};
            LIST_PUSH(arena, search.reached, &search.scopes[function->index]);
        }
    search.is_in_memory = puts_address_in_memory(search);
    FOR_EACH (scope, search.reached)
        FOR_EACH (instruction, scope->instructions)
            if (lets_escape(&search, scope, instruction))
                return scope->function->kind == FUNCTION_SOURCE && instruction->location.file
                           ? instruction->location
                           : task->location;
    return (Location){0};
}
