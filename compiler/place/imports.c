#include "place/imports.h"

#include "analysis/calls.h"
#include "ir/walk.h"

#include <string.h>

static FunctionList find_tasks(const Program *program)
{
    FunctionList tasks = {0};
    FOR_EACH (function, program->functions) {
        if (function->file != 0 || (!function->spawns && function->kind != FUNCTION_LOOP))
            continue;
        if (function->kind != FUNCTION_SOURCE || strcmp(function->name, "main") != 0)
            LIST_PUSH(program->arena, tasks, function);
        InstructionList instructions = all_instructions(program->arena, function);
        FOR_EACH (instruction, instructions)
            if (instruction->kind == INSTRUCTION_SPAWN)
                LIST_PUSH(program->arena, tasks, instruction->callee);
    }
    return tasks;
}

// The library's pointers without a result are reducers' callbacks, which declarations name.
static bool may_call_any_file(const Function *caller, const Function *callee)
{
    return callee->kind == FUNCTION_DISPATCH &&
           (caller->kind != FUNCTION_LIBRARY || callee->result.kind != TYPE_VOID);
}

Imports find_imports(Program *program)
{
    analyse_calls(program);
    FunctionList tasks = find_tasks(program);
    const bool *is_reached = find_reachable(program, &tasks);
    Imports imports = {0};
    FOR_EACH (function, program->functions) {
        if (!is_reached[function->index])
            continue;
        if (function->kind == FUNCTION_EXTERNAL && function->may_be_linked)
            LIST_PUSH(program->arena, imports.functions, function->name);
        FOR_EACH (callee, function->callees)
            imports.has_pointer_calls |= may_call_any_file(function, callee);
    }
    return imports;
}
