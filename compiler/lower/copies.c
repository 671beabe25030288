// Copies and clears small structs a unit at a time. Left whole, they reach a device's compiler as
// memcpy and memset, some mixtures of which NVIDIA's (driver 580) never finishes optimising.
#include "ir/builder.h"
#include "ir/tidy.h"
#include "lower/passes.h"

enum { MAX_UNITS = 32 };

static bool is_small_struct(const Expression *value)
{
    return value && value->type.kind == TYPE_BYTES && value->kind != EXPRESSION_UNDEFINED &&
           value->type.size <= (uint64_t)MAX_UNITS * value->type.alignment;
}

// The copy may overwrite what the address was computed from.
static Expression *fixed_address(Builder *builder, const Expression *place)
{
    Expression *address = address_of_place(builder->arena, place);
    Expression *base =
        address->kind == EXPRESSION_BINARY && address->operands[1]->kind == EXPRESSION_INTEGER
            ? address->operands[0]
            : address;
    return base->kind == EXPRESSION_VARIABLE || base->kind == EXPRESSION_OBJECT
               ? address
               : build_snapshot(builder, address);
}

static Expression *unit_of(Arena *arena, const Expression *place, Expression *address,
                           uint64_t offset)
{
    Expression model = *place;
    model.type = integer_type(place->type.alignment, false);
    return make_load_like(arena, &model, make_constant_offset(arena, address, offset));
}

static void build_copy(Builder *builder, const Expression *to, Expression *value)
{
    Arena *arena = builder->arena;
    if (value->kind == EXPRESSION_SELECT) {
        Block *arms[] = {new_block(builder), new_block(builder)}, *after = new_block(builder);
        build_branch(builder, value->operands[0], arms[0], arms[1]);
        for (size_t i = 0; i < COUNT_OF(arms); i++) {
            builder->block = arms[i];
            build_copy(builder, to, value->operands[i + 1]);
            build_jump(builder, after);
        }
        builder->block = after;
        return;
    }
    Expression *target = fixed_address(builder, to);
    Expression *source = is_place(value) ? fixed_address(builder, value) : NULL;
    for (uint64_t offset = 0; offset < to->type.size; offset += to->type.alignment) {
        Expression *unit = unit_of(arena, to, target, offset);
        build_assign(builder, unit,
                     source ? unit_of(arena, value, source, offset) : make_zero(arena, unit->type));
    }
}

// Arguments and results are passed whole, but only from a variable.
static void stage(Builder *builder, Expression **value)
{
    if (!is_small_struct(*value) || (*value)->kind == EXPRESSION_VARIABLE)
        return;
    Expression *copy = make_variable(
        builder->arena, add_variable(builder->arena, builder->function, NULL, (*value)->type));
    build_copy(builder, copy, *value);
    *value = copy;
}

static void stage_all(Builder *builder, ExpressionList *values)
{
    for (size_t i = 0; i < values->count; i++)
        stage(builder, &values->items[i]);
}

static void split_copies_in(Arena *arena, Function *function, Block *block)
{
    Block original = *block;
    Builder builder = {arena, function, block, original.exit.location};
    block->instructions = (InstructionList){0};
    FOR_EACH (instruction, original.instructions) {
        builder.location = instruction->location;
        if (instruction->kind == INSTRUCTION_ASSIGN &&
            is_small_struct(instruction->arguments.items[0])) {
            build_copy(&builder, instruction->target, instruction->arguments.items[0]);
            continue;
        }
        stage_all(&builder, &instruction->arguments);
        LIST_PUSH(arena, builder.block->instructions, instruction);
    }
    stage(&builder, &original.exit.value);
    if (original.exit.kind == EXIT_SUSPEND)
        stage_all(&builder, &original.exit.suspension->arguments);
    builder.block->exit = original.exit;
}

void split_copies(Program *program)
{
    FOR_EACH (function, program->functions) {
        if (!function->is_on_device)
            continue;
        for (size_t index = 0, count = function->blocks.count; index < count; index++)
            split_copies_in(program->arena, function, function->blocks.items[index]);
        tidy_blocks(program->arena, function);
    }
}
