#include "analysis/resumption.h"

#include "ir/builder.h"
#include "ir/passage.h"
#include "ir/walk.h"

// The header is evaluated once by the host for each stretch, and again by the device.
static bool has_pure_header(Arena *arena, const Function *loop)
{
    const unsigned effects = EFFECT_WRITES_MEMORY | EFFECT_REQUESTS | EFFECT_ALLOCATES |
                             EFFECT_LOCKS | EFFECT_SPAWNS | EFFECT_USES_VIEWS;
    InstructionList instructions = all_instructions(arena, loop);
    FOR_EACH (instruction, instructions) {
        const Function *callee = instruction->callee;
        if ((callee && callee->kind != FUNCTION_LOOP_RANGE && callee->effects & effects) ||
            (instruction->primitive && instruction->primitive->effects & effects))
            return false;
    }
    return true;
}

static Instruction *first_assignment(Arena *arena, const Function *loop, const Expression *place)
{
    InstructionList instructions = all_instructions(arena, loop);
    FOR_EACH (instruction, instructions)
        if (instruction->target && same_expression(instruction->target, place))
            return instruction->kind == INSTRUCTION_ASSIGN ? instruction : NULL;
    return NULL;
}

static bool can_resume(const Program *program, const Function *loop)
{
    if (!loop->is_entry || !loop->is_outlined || program->runs_by_levels ||
        !has_pure_header(program->arena, loop))
        return false;
    FOR_EACH (variable, loop->loop_syntax->variables)
        if (!first_assignment(program->arena, loop, variable.place))
            return false;
    return true;
}

// Calls on the device always start the loop afresh.
static Expression *add_resuming_parameter(Program *program, Function *loop, const char *name,
                                          Type type)
{
    Arena *arena = program->arena;
    Variable *parameter = add_parameter(arena, loop, name, type);
    LIST_PUSH(arena, loop->host_parameters, parameter);
    InstructionList instructions = all_instructions(arena, loop->parent);
    FOR_EACH (instruction, instructions)
        if (instruction->callee == loop)
            LIST_PUSH(arena, instruction->arguments, make_zero(arena, type));
    return make_variable(arena, parameter);
}

static void add_resumption(Program *program, Function *loop)
{
    Arena *arena = program->arena;
    Expression *resumes = add_resuming_parameter(program, loop, "resumes", int_type);
    FOR_EACH (variable, loop->loop_syntax->variables) {
        Expression *reached = variable.place;
        if (variable.is_private)
            reached = add_resuming_parameter(
                program, loop, arena_format(arena, "reached_%s", variable.name), reached->type);
        Expression **value = &first_assignment(arena, loop, variable.place)->arguments.items[0];
        *value = make_select(arena, resumes, reached, *value);
    }
}

void make_loops_resumable(Program *program)
{
    FOR_EACH (function, program->functions) {
        if (function->loop_syntax && can_resume(program, function))
            add_resumption(program, function);
        else
            function->loop_syntax = NULL;
    }
}
