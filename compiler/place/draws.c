#include "place/draws.h"

#include "analysis/calls.h"
#include "ir/walk.h"

static Obstacle find_obstacle(Arena *arena, const Function *function)
{
    if (function->serves_reducer || function->kind == FUNCTION_INLET)
        return (Obstacle){.reason = "on a device, neither an inlet nor a reducer's callback has a "
                                    "pedigree",
                          .location = function->location};
    InstructionList instructions = all_instructions(arena, function);
    FOR_EACH (instruction, instructions)
        if (instruction->spawn && instruction->spawn->syntax.is_placeholder)
            return (Obstacle){.reason = "a device gives no pedigree to a spawn of a variadic or "
                                        "library function",
                              .location = instruction->location};
    return (Obstacle){0};
}

void check_draws(Program *program)
{
    analyse_calls(program);
    FOR_EACH (function, program->functions)
        if (function->effects & EFFECT_DRAWS && can_run_on_device(function))
            function->obstacle = find_obstacle(program->arena, function);
}
