#include "lower/flat_aliases.h"

#include "analysis/calls.h"
#include "ir/walk.h"
#include "lower/flat_builder.h"

bool may_stop(const Instruction *instruction)
{
    return effects_of(instruction) & EFFECT_STOPS;
}

bool has_effect(const Instruction *instruction)
{
    unsigned effects = effects_of(instruction);
    return instruction->kind == INSTRUCTION_PRIMITIVE ||
           effects & (EFFECT_WRITES_MEMORY | EFFECT_STOPS | EFFECT_USES_ATOMICS) ||
           (instruction->target && instruction->target->kind == EXPRESSION_LOAD);
}

static Expression *origin_of(const Definitions *definitions, Expression *pointer)
{
    Expression *base = base_of(pointer);
    for (int steps = 0; steps < 8 && sole_value(definitions, base); steps++)
        base = base_of(sole_value(definitions, base));
    return base;
}

bool leads_to_view(const Definitions *definitions, Expression *pointer)
{
    const Instruction *origin = sole_write(definitions, origin_of(definitions, pointer));
    return origin && finds_view(origin);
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
    if (is_site(instruction)) {
        add_stores_of(arena, instruction->callee, stores);
    } else if (target && target->kind == EXPRESSION_LOAD) {
        Expression *address = target->operands[0];
        if (!leads_to_view(definitions, address))
            LIST_PUSH(arena, *stores, (Store){origin_of(definitions, address), target});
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
    const Expression *base = base_of(load->operands[0]);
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

typedef struct {
    const Stores *stores;
    const Definitions *definitions;
    bool is_found;
} Search;

static void find_conflict(const Expression *expression, void *context)
{
    Search *search = context;
    search->is_found |= expression->kind == EXPRESSION_LOAD &&
                        (expression->is_volatile || may_alias_any(expression, search->stores));
}

bool may_read_any(const Block *block, const Stores *stores)
{
    Search search = {.stores = stores};
    FOR_EACH (instruction, block->instructions)
        visit_instruction(instruction, find_conflict, &search);
    visit_exit(&block->exit, find_conflict, &search);
    return search.is_found;
}

static void find_hidden_view(const Expression *expression, void *context)
{
    Search *search = context;
    bool is_plain = expression->kind == EXPRESSION_LOAD || (expression->kind == EXPRESSION_BINARY &&
                                                            expression->type.kind == TYPE_POINTER);
    for (unsigned i = 0; i < expression->operand_count && !is_plain; i++)
        search->is_found |= expression->operands[i]->type.kind == TYPE_POINTER &&
                            leads_to_view(search->definitions, expression->operands[i]);
}

bool hides_view(const Definitions *definitions, const Instruction *instruction)
{
    Search search = {.definitions = definitions};
    visit_instruction(instruction, find_hidden_view, &search);
    Expression *value = instruction->arguments.items[0];
    return search.is_found ||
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
