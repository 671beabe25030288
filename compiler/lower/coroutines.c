#include "lower/coroutines.h"

#include "analysis/calls.h"
#include "ir/walk.h"
#include "lower/aborts.h"
#include "lower/passes.h"

bool may_suspend(const Instruction *instruction)
{
    switch (instruction->kind) {
    case INSTRUCTION_SPAWN:
    case INSTRUCTION_SYNC:
        return true;
    case INSTRUCTION_CALL:
        return instruction->callee->is_coroutine;
    case INSTRUCTION_PRIMITIVE:
        return instruction->primitive->effects & (EFFECT_SUSPENDS | EFFECT_YIELDS);
    default:
        return false;
    }
}

void find_coroutines(Program *program)
{
    analyse_calls(program);
    InstructionList *code = NEW_ARRAY(program->arena, InstructionList, program->functions.count);
    FOR_EACH (function, program->functions) {
        if (!function->is_on_device)
            continue;
        function->is_coroutine |= function->is_recursive || function->kind == FUNCTION_ROOT;
        code[function->index] = all_instructions(program->arena, function);
        // Even a child that never waits has to be able to start from a queue.
        FOR_EACH (instruction, code[function->index])
            if (instruction->kind == INSTRUCTION_SPAWN)
                instruction->callee->is_coroutine = true;
    }
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (function, program->functions)
            FOR_EACH (instruction, code[function->index])
                if (!function->is_coroutine && may_suspend(instruction))
                    changed = function->is_coroutine = true;
    }
    defer_aborts(program);
}
