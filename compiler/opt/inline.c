// A variable whose address is passed to a helper would have to live in global memory. With
// the helper inlined, its loads through that address usually become parts of the variable, which
// can then stay private. Other calls are left for the device's compiler to inline.
#include "opt/inline.h"

#include "analysis/calls.h"
#include "ir/clone.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/passes.h"

// In instructions and blocks.
enum { MAX_CALLEE_SIZE = 120, MAX_GROWTH = 2000 };

static bool is_variable_address(Expression *value)
{
    return without_offset(value)->kind == EXPRESSION_ADDRESS;
}

size_t size_of_function(const Function *function)
{
    size_t size = function->blocks.count;
    FOR_EACH (block, function->blocks)
        size += block->instructions.count;
    return size;
}

static bool is_only_read(Arena *arena, const Function *function, const Variable *variable)
{
    FOR_EACH (block, function->blocks)
        FOR_EACH (instruction, block->instructions)
            if (instruction->target && variable_of(instruction->target) == variable)
                return false;
    return !find_escaping_variables(arena, function)[variable->index];
}

static bool is_worth_inlining(Arena *arena, const Instruction *call)
{
    if (call->kind != INSTRUCTION_CALL)
        return false;
    const Function *callee = call->callee;
    if (callee->is_recursive || callee->effects & EFFECT_SPAWNS ||
        size_of_function(callee) > MAX_CALLEE_SIZE)
        return false;
    FOR_EACH (argument, call->arguments)
        if (is_variable_address(argument) &&
            is_only_read(arena, callee, callee->parameters.items[argument_index]))
            return true;
    return false;
}

static void pass_arguments(Cloner *cloner, Builder *builder, const Instruction *call)
{
    FOR_EACH (parameter, call->callee->parameters) {
        Expression *argument = call->arguments.items[parameter_index];
        if (is_variable_address(argument) && is_only_read(builder->arena, call->callee, parameter))
            cloner->values[parameter->index] = build_snapshot(builder, argument);
        else
            build_set(builder, clone_variable(cloner, parameter), argument);
    }
}

// A fault in the C library is blamed on the line that has called it.
static Location inlined_location(const Instruction *call, Location location)
{
    return location.file && location.file->is_library ? call->location : location;
}

void inline_call(Arena *arena, Function *function, Block *block, size_t position)
{
    const Instruction *call = block->instructions.items[position];
    const Function *callee = call->callee;
    Block *after = split_block(arena, function, block, position + 1);
    block->instructions.count = position;
    Cloner cloner = start_cloning(arena, callee, function);
    Builder builder = {arena, function, block, call->location};
    pass_arguments(&cloner, &builder, call);

    Block **copies = NEW_ARRAY(arena, Block *, callee->blocks.count);
    FOR_EACH (original, callee->blocks)
        copies[original->index] = new_block(&builder);
    build_jump(&builder, copies[0]);
    FOR_EACH (original, callee->blocks) {
        builder.block = copies[original->index];
        FOR_EACH (instruction, original->instructions) {
            Instruction located = *instruction;
            located.location = inlined_location(call, instruction->location);
            clone_instruction(&cloner, &builder, &located);
        }
        Exit exit = original->exit;
        exit.location = inlined_location(call, exit.location);
        exit.value = clone_expression(&cloner, exit.value);
        for (unsigned i = 0; i < successor_count(original); i++)
            exit.targets[i] = copies[exit.targets[i]->index];
        builder.block->exit = exit;
        if (exit.kind == EXIT_RETURN && call->target)
            build_assign(&builder, call->target, exit.value);
        if (exit.kind == EXIT_RETURN)
            build_jump(&builder, after);
    }
}

// New blocks are visited too, so an address that is handed on is followed.
static void inline_in(Arena *arena, Function *function)
{
    size_t growth = 0;
    FOR_EACH (block, function->blocks)
        FOR_EACH (instruction, block->instructions)
            if (growth < MAX_GROWTH && is_worth_inlining(arena, instruction)) {
                growth += size_of_function(instruction->callee);
                inline_call(arena, function, block, instruction_index);
                break;
            }
    tidy_blocks(arena, function);
}

void drop_unreached_functions(Program *program)
{
    FunctionList starts = {0};
    FOR_EACH (function, program->functions)
        if (function->is_entry)
            LIST_PUSH(program->arena, starts, function->root ? function->root : function);
    analyse_calls(program);
    const bool *is_reached = find_reachable(program, &starts);
    FOR_EACH (function, program->functions)
        function->is_on_device = is_reached[function->index];
}

void inline_helpers(Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_on_device)
            inline_in(program->arena, function);
    drop_unreached_functions(program);
}
