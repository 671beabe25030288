#include "analysis/liveness.h"
#include "ir/walk.h"
#include "lower/passes.h"

unsigned type_words(Type type)
{
    return (unsigned)((type.size + 3) / 4);
}

unsigned variables_words(const VariableList *variables)
{
    unsigned words = 0;
    FOR_EACH (variable, *variables)
        words += type_words(variable->type);
    return words;
}

unsigned frame_words(const Suspension *suspension)
{
    return variables_words(&suspension->saved) + 1;
}

unsigned largest_frame_words(const Function *function)
{
    unsigned largest = 0;
    FOR_EACH (block, function->blocks)
        if (block->exit.kind == EXIT_SUSPEND && frame_words(block->exit.suspension) > largest)
            largest = frame_words(block->exit.suspension);
    return largest;
}

static bool is_captured(const Suspension *suspension, const Variable *variable)
{
    if (suspension->spawn)
        FOR_EACH (captured, suspension->spawn->captured)
            if (captured == variable)
                return true;
    return false;
}

static void lay_out_frame(const Function *function, const Liveness *liveness, const Block *block)
{
    Suspension *suspension = block->exit.suspension;
    if (suspension->spawn)
        FOR_EACH (captured, suspension->spawn->captured)
            LIST_PUSH(liveness->arena, suspension->saved, captured);
    // At the start, anything else that is live is merely uninitialised.
    const VariableList *candidates =
        suspension->kind == SUSPEND_START ? &function->parameters : &function->variables;
    FOR_EACH (variable, *candidates) {
        bool is_live = function->kind == FUNCTION_ROOT && suspension->kind == SUSPEND_START;
        for (unsigned i = 0; i < successor_count(block); i++)
            is_live |= set_contains(liveness->at_start[block->exit.targets[i]->index], variable);
        if (is_live && !is_captured(suspension, variable))
            LIST_PUSH(liveness->arena, suspension->saved, variable);
    }
}

void lay_out_frames(Program *program)
{
    FOR_EACH (function, program->functions) {
        if (!function->is_machine)
            continue;
        Liveness liveness = find_liveness(program->arena, function);
        FOR_EACH (block, function->blocks)
            if (block->exit.kind == EXIT_SUSPEND)
                lay_out_frame(function, &liveness, block);
    }
}
