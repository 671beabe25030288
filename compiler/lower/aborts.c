#include "lower/aborts.h"

#include "analysis/calls.h"
#include "ir/builder.h"
#include "ir/walk.h"

// Returns whether it had any.
static bool turn_aborts_into_stores(Arena *arena, Function *inlet)
{
    Expression *flag = NULL;
    InstructionList instructions = all_instructions(arena, inlet);
    FOR_EACH (instruction, instructions) {
        if (instruction->primitive != primitive(PRIMITIVE_ABORT_CHILDREN))
            continue;
        if (!flag)
            flag = make_variable(arena, add_parameter(arena, inlet, "aborts", pointer_type));
        Expression *one = make_integer(arena, int_type, 1);
        *instruction = (Instruction){.kind = INSTRUCTION_ASSIGN,
                                     .location = instruction->location,
                                     .target = make_load(arena, int_type, flag),
                                     .arguments = make_arguments(arena, &one, 1)};
    }
    return flag != NULL;
}

static void build_inlet_call(Builder *builder, Instruction call)
{
    Arena *arena = builder->arena;
    Variable *flag = add_variable(arena, builder->function, "aborts", int_type);
    build_set(builder, flag, make_zero(arena, int_type));
    call.arguments = make_arguments(arena, call.arguments.items, call.arguments.count);
    LIST_PUSH(arena, call.arguments, make_address(arena, flag));
    build_instruction(builder, call);
    build_primitive(builder, primitive(PRIMITIVE_ABORT_CHILDREN_IF), void_type,
                    ARGUMENTS(builder, make_variable(arena, flag)));
}

static void abort_after_calls(Arena *arena, Function *caller, InstructionList *code,
                              const bool *takes_flag)
{
    Builder builder = start_fragment(arena, caller, caller->location);
    FOR_EACH (instruction, *code) {
        builder.location = instruction->location;
        if (instruction->kind == INSTRUCTION_CALL && takes_flag[instruction->callee->index])
            build_inlet_call(&builder, *instruction);
        else
            LIST_PUSH(arena, builder.block->instructions, instruction);
        if (instruction->kind == INSTRUCTION_SPAWN) {
            abort_after_calls(arena, caller, &instruction->spawn->inlet, takes_flag);
            abort_after_calls(arena, caller, &instruction->spawn->late_inlet, takes_flag);
        }
    }
    *code = builder.block->instructions;
}

void defer_aborts(Program *program)
{
    Arena *arena = program->arena;
    bool *takes_flag = NEW_ARRAY(arena, bool, program->functions.count), has_changed = false;
    FOR_EACH (function, program->functions)
        if (function->kind == FUNCTION_INLET && function->is_coroutine)
            has_changed |= takes_flag[function->index] = turn_aborts_into_stores(arena, function);
    if (!has_changed)
        return;
    FOR_EACH (function, program->functions)
        if (function->is_on_device)
            FOR_EACH (block, function->blocks)
                abort_after_calls(arena, function, &block->instructions, takes_flag);
    analyse_calls(program);
}
