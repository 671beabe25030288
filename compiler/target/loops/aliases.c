#include "target/loops/aliases.h"

#include "analysis/calls.h"
#include "ir/walk.h"
#include "target/loops/builder.h"

bool may_stop(const Instruction *instruction)
{
    return effects_of(instruction) & EFFECT_STOPS;
}

bool has_effect(const Instruction *instruction)
{
    unsigned effects = effects_of(instruction);
    return instruction->kind == INSTRUCTION_PRIMITIVE ||
           effects & (EFFECT_WRITES_MEMORY | EFFECT_STOPS | EFFECT_USES_ATOMICS) ||
           targets_memory(instruction);
}

// A pointer without its offset, followed back through the variables that have only one value.
static Expression *trace_base(const Definitions *definitions, Expression *pointer)
{
    Expression *base = without_offset(pointer);
    for (int steps = 0; steps < 8 && sole_value(definitions, base); steps++)
        base = without_offset(sole_value(definitions, base));
    return base;
}

bool leads_to_view(const Definitions *definitions, Expression *pointer)
{
    const Instruction *write = sole_write(definitions, trace_base(definitions, pointer));
    return write && finds_view(write);
}

void add_stores_of(Arena *arena, const Function *function, Stores *stores)
{
    Definitions definitions = find_definitions(arena, function);
    InstructionList instructions = all_instructions(arena, function);
    FOR_EACH (instruction, instructions)
        add_stores(&definitions, instruction, stores);
}

void add_stores(const Definitions *definitions, const Instruction *instruction, Stores *stores)
{
    Arena *arena = definitions->arena;
    const Expression *target = instruction->target;
    if (instruction->kind == INSTRUCTION_PARALLEL_FOR) {
        add_stores_of(arena, instruction->callee, stores);
    } else if (targets_memory(instruction)) {
        Expression *address = target->operands[0];
        if (!leads_to_view(definitions, address))
            LIST_PUSH(arena, *stores, (Store){trace_base(definitions, address), target});
    } else if (effects_of(instruction) & (EFFECT_WRITES_MEMORY | EFFECT_USES_ATOMICS)) {
        LIST_PUSH(arena, *stores, (Store){0});
    }
}

static bool is_scalar_global(const Expression *load)
{
    const Expression *address = load->operands[0];
    return load->type.kind != TYPE_BYTES && address->kind == EXPRESSION_OBJECT &&
           address->object->size == load->type.size;
}

// Programs pun numbers in memory, so types tell accesses apart in only two cases: nothing stores a
// number of another kind or size in a scalar global, or in a pointer, unless C allows it.
static bool may_alias(const Expression *load, Store store)
{
    const Expression *base = without_offset(load->operands[0]);
    if (!store.base || same_expression(base, store.base))
        return true;
    if (base->kind == EXPRESSION_OBJECT && store.base->kind == EXPRESSION_OBJECT)
        return false;
    if (load->may_pun || store.place->may_pun)
        return true;
    Type stored = store.place->type;
    bool is_number = stored.kind != TYPE_BYTES && stored.size > 1;
    bool differs = (stored.kind == TYPE_FLOAT) != (load->type.kind == TYPE_FLOAT) ||
                   stored.size != load->type.size;
    return !is_number || !differs || (load->type.kind != TYPE_POINTER && !is_scalar_global(load));
}

bool may_alias_any(const Expression *load, const Stores *stores)
{
    FOR_EACH (store, *stores)
        if (may_alias(load, store))
            return true;
    return false;
}

// Memory without a declared type takes that of each store (C11 6.5p6), so any store may follow the
// load of a pointer from there.
bool may_be_overwritten(const Expression *load, const Stores *stores)
{
    Expression untyped = *load;
    untyped.may_pun |= without_offset(load->operands[0])->kind != EXPRESSION_OBJECT;
    return may_alias_any(&untyped, stores);
}

static bool may_see(const Expression *expression, const void *stores)
{
    return expression->kind == EXPRESSION_LOAD &&
           (expression->is_volatile || may_be_overwritten(expression, stores));
}

bool may_read_any(const Block *block, const Stores *stores)
{
    return find_in_block(block, may_see, stores);
}

static bool disguises_view(const Expression *expression, const void *definitions)
{
    if (expression->kind == EXPRESSION_LOAD ||
        (expression->kind == EXPRESSION_BINARY && expression->type.kind == TYPE_POINTER))
        return false;
    for (unsigned i = 0; i < expression->operand_count; i++)
        if (expression->operands[i]->type.kind == TYPE_POINTER &&
            leads_to_view(definitions, expression->operands[i]))
            return true;
    return false;
}

bool hides_view(const Definitions *definitions, const Instruction *instruction)
{
    Expression *value = instruction->arguments.items[0];
    return find_in_instruction(instruction, disguises_view, definitions) ||
           (value->type.kind == TYPE_POINTER && leads_to_view(definitions, value) &&
            !leads_to_view(definitions, instruction->target));
}

static Expression *rewrite_operands(LoadRewriter rewriter, Expression *expression, bool is_certain)
{
    if (!expression || expression->operand_count == 0)
        return expression;
    bool chooses = expression->kind == EXPRESSION_SELECT ||
                   (expression->kind == EXPRESSION_BINARY && is_logical(expression->operation));
    Expression *operands[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < expression->operand_count; i++)
        operands[i] =
            rewrite_loads_in(rewriter, expression->operands[i], is_certain && !(chooses && i));
    return remake_expression(rewriter.arena, expression, operands);
}

Expression *rewrite_loads_in(LoadRewriter rewriter, Expression *expression, bool is_certain)
{
    expression = rewrite_operands(rewriter, expression, is_certain);
    return expression && expression->kind == EXPRESSION_LOAD
               ? rewriter.rule(expression, is_certain, rewriter.context)
               : expression;
}

void rewrite_loads(LoadRewriter rewriter, Instruction *instruction, bool is_certain)
{
    FOR_EACH (argument, instruction->arguments)
        instruction->arguments.items[argument_index] =
            rewrite_loads_in(rewriter, argument, is_certain);
    instruction->target = rewrite_operands(rewriter, instruction->target, is_certain);
}
