// A global integer reducer that the device only adds to needs no views, because the order of the
// terms cannot matter. Each worker keeps a total, which it adds to the reducer when its launch
// ends. The same goes for the other bitwise operations, and for a maximum or minimum.
#include "analysis/calls.h"
#include "analysis/definitions.h"
#include "analysis/flow.h"
#include "analysis/reductions.h"
#include "ir/builder.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/passes.h"
#include "support/address_set.h"

// Each takes two registers throughout the kernel.
enum { MAX_TOTALS = 8 };

typedef struct {
    Function *function;
    Block *block;
    Instruction *store;      // Of the view's new value.
    const Instruction *keep; // In a choice, the assignment that keeps the old value.
    Block *join;             // If the update starts with the block's branch, where it ends.
    Operator operation;      // GREATER for a maximum, and LESS for a minimum.
    Expression *term;
} Update;

typedef struct {
    Arena *arena;
    const Object *object;
    Definitions definitions; // Of the function being searched.
    LIST(Update) updates;
    AddressSet in_updates; // The instructions and exits that those consist of.
} Search;

static bool finds_view_of(const Instruction *instruction, const Object *object)
{
    return instruction && finds_view(instruction) &&
           instruction->arguments.items[0]->kind == EXPRESSION_OBJECT &&
           instruction->arguments.items[0]->object == object;
}

static bool points_at_view(const Search *search, const Expression *pointer)
{
    return finds_view_of(sole_write(&search->definitions, pointer), search->object);
}

static bool is_view(const Search *search, const Expression *place)
{
    return place && place->kind == EXPRESSION_LOAD && place->type.kind == TYPE_INTEGER &&
           place->type.size >= 4 && place->type.size == search->object->size &&
           !place->is_volatile && points_at_view(search, place->operands[0]);
}

// `view = view + term`, perhaps worked out in a wider type.
static bool match_arithmetic(const Search *search, Update *update)
{
    Expression *view = update->store->target;
    Expression *value = without_conversion(update->store->arguments.items[0]);
    if (value->kind != EXPRESSION_BINARY || value->type.kind != TYPE_INTEGER ||
        value->type.size < view->type.size)
        return false;
    bool is_first = is_view(search, without_conversion(value->operands[0]));
    bool subtracts = value->operation == OPERATOR_SUBTRACT && is_first;
    update->operation = subtracts ? OPERATOR_ADD : value->operation;
    update->term = make_convert(search->arena, integer_type(view->type.size, false),
                                value->operands[is_first]);
    if (subtracts)
        update->term = make_unary(search->arena, OPERATOR_NEGATE, update->term);
    return is_view(search, without_conversion(value->operands[!is_first])) &&
           (update->operation == OPERATOR_ADD || is_bitwise(update->operation));
}

// The first instruction that does more than find the view; NULL if there is none.
static Instruction *first_step(const Search *search, const Block *block)
{
    FOR_EACH (instruction, block->instructions)
        if (!finds_view_of(instruction, search->object))
            return instruction;
    return NULL;
}

// The one assignment in an arm of a branch.
static Instruction *only_assignment(const Search *search, const BlockFlow *flow, const Block *arm)
{
    Instruction *step = first_step(search, arm);
    return step && step == LIST_LAST(arm->instructions) && step->kind == INSTRUCTION_ASSIGN &&
                   arm->exit.kind == EXIT_JUMP && flow[arm->index].predecessors.count == 1
               ? step
               : NULL;
}

// Whether the other arm of `view = term > view ? term : view` keeps the view, and the join stores
// the choice.
static bool match_choice(const Search *search, const BlockFlow *flow, const Block *other,
                         Update *update)
{
    const Expression *choice = update->store->target;
    const Instruction *keep = update->keep = only_assignment(search, flow, other);
    update->store = first_step(search, update->join);
    return keep && choice->kind == EXPRESSION_VARIABLE && !choice->variable->name &&
           same_expression(keep->target, choice) && is_view(search, keep->arguments.items[0]) &&
           other->exit.targets[0] == update->join &&
           flow[update->join->index].predecessors.count == 2 && update->store &&
           update->store->kind == INSTRUCTION_ASSIGN && is_view(search, update->store->target) &&
           same_expression(update->store->arguments.items[0], choice);
}

// `if (term > view) view = term`, and the like, where `arm` is the one that takes the term.
static bool match_extreme(const Search *search, const BlockFlow *flow, int arm, Update *update)
{
    const Exit *exit = &update->block->exit;
    Expression *test = exit->value;
    if (exit->kind != EXIT_BRANCH || test->kind != EXPRESSION_BINARY ||
        !is_ordering(test->operation))
        return false;
    bool is_first = is_view(search, test->operands[0]);
    Expression *view = test->operands[!is_first];
    update->term = test->operands[is_first];
    update->store = only_assignment(search, flow, exit->targets[arm]);
    update->join = exit->targets[arm]->exit.targets[0];
    if (!is_view(search, view) || !update->store ||
        !same_expression(update->store->arguments.items[0], update->term))
        return false;
    const Expression *outcome =
        make_select(search->arena, test, arm ? view : update->term, arm ? update->term : view);
    update->operation = selects_extreme(outcome, REDUCE_MAX) ? OPERATOR_GREATER : OPERATOR_LESS;
    return is_view(search, update->store->target)
               ? exit->targets[!arm] == update->join
               : match_choice(search, flow, exit->targets[!arm], update);
}

// Whether the expression has the reducer's address or its view's, other than in an access that is
// allowed.
static bool strays(const Search *search, const Expression *expression, bool allows_access)
{
    if (!expression || (allows_access && is_view(search, expression)))
        return false;
    for (unsigned i = 0; i < expression->operand_count; i++)
        if (strays(search, expression->operands[i], allows_access))
            return true;
    return points_at_view(search, expression) ||
           (expression->kind == EXPRESSION_OBJECT && expression->object == search->object);
}

static void add_update(Search *search, Update update)
{
    if (strays(search, update.term, false))
        return;
    LIST_PUSH(search->arena, search->updates, update);
    address_set_add(search->arena, &search->in_updates, update.store);
    if (update.keep)
        address_set_add(search->arena, &search->in_updates, update.keep);
    if (update.join)
        address_set_add(search->arena, &search->in_updates, &update.block->exit);
}

static void find_updates(Search *search, Function *function)
{
    const BlockFlow *flow = find_flow(search->arena, function);
    FOR_EACH (block, function->blocks) {
        FOR_EACH (instruction, block->instructions) {
            Update update = {.function = function, .block = block, .store = instruction};
            if (instruction->kind == INSTRUCTION_ASSIGN && is_view(search, instruction->target) &&
                match_arithmetic(search, &update))
                add_update(search, update);
        }
        for (int arm = 0; arm < 2; arm++) {
            Update update = {.function = function, .block = block};
            if (match_extreme(search, flow, arm, &update))
                add_update(search, update);
        }
    }
}

// The host may do as it likes, short of handing out the reducer's address.
static bool has_other_use(const Search *search, const Function *function)
{
    bool is_host = !function->is_on_device;
    InstructionList instructions = all_instructions(search->arena, function);
    FOR_EACH (instruction, instructions) {
        if ((finds_view_of(instruction, search->object) &&
             points_at_view(search, instruction->target)) ||
            address_set_has(&search->in_updates, instruction))
            continue;
        FOR_EACH (argument, instruction->arguments)
            if (strays(search, argument, is_host))
                return true;
        if (strays(search, instruction->target, is_host))
            return true;
    }
    FOR_EACH (block, function->blocks)
        if (!address_set_has(&search->in_updates, &block->exit) &&
            strays(search, block->exit.value, is_host))
            return true;
    return false;
}

static const char *operation_name(Operator operation)
{
    static const char *const names[] = {
        [OPERATOR_ADD] = "add", [OPERATOR_AND] = "and",     [OPERATOR_XOR] = "xor",
        [OPERATOR_OR] = "or",   [OPERATOR_GREATER] = "max", [OPERATOR_LESS] = "min"};
    return names[operation];
}

static Expression *identity_of(Arena *arena, Operator operation, Type type)
{
    if (operation != OPERATOR_GREATER && operation != OPERATOR_LESS)
        return make_integer(arena, type, operation == OPERATOR_AND ? UINT64_MAX : 0);
    return reduction_identity(arena, operation == OPERATOR_GREATER ? REDUCE_MAX : REDUCE_MIN, type);
}

static void drop_instructions(Function *function, const Object *object, const Instruction *other)
{
    FOR_EACH (block, function->blocks) {
        size_t kept = 0;
        FOR_EACH (instruction, block->instructions)
            if (instruction != other && !finds_view_of(instruction, object))
                block->instructions.items[kept++] = instruction;
        block->instructions.count = kept;
    }
}

// The object is an argument so that the job is seen to reach it.
static void apply_update(Program *program, Update update, Object *object)
{
    Arena *arena = program->arena;
    Primitive *action = NEW(arena, Primitive);
    *action = (Primitive){arena_format(arena, "clunk_total_%s", operation_name(update.operation)),
                          PRIMITIVE_ACTION, object->size == 8 ? EFFECT_USES_LONG_ATOMICS : 0};
    Builder builder = start_fragment(arena, update.function, update.store->location);
    builder.block = update.join ? update.block : builder.block;
    build_primitive(&builder, action, void_type,
                    ARGUMENTS(&builder, make_integer(arena, int_type, program->totals.count),
                              make_object(arena, object), update.term));
    if (update.join)
        build_jump(&builder, update.join);
    else
        *update.store = *builder.block->instructions.items[0];
    drop_instructions(update.function, object, update.join ? update.store : NULL);
}

static void try_total(Program *program, Object *object)
{
    Search search = {.arena = program->arena, .object = object};
    FOR_EACH (function, program->functions) {
        if (function->kind == FUNCTION_LIBRARY || !function->blocks.count)
            continue;
        search.definitions = find_definitions(search.arena, function);
        if (function->is_on_device)
            find_updates(&search, function);
        if (has_other_use(&search, function))
            return;
    }
    if (search.updates.count == 0)
        return;
    Update first = search.updates.items[0];
    FOR_EACH (update, search.updates)
        if (update.operation != first.operation || !same_type(update.term->type, first.term->type))
            return;
    FOR_EACH (update, search.updates)
        apply_update(program, update, object);
    FOR_EACH (update, search.updates)
        tidy_blocks(program->arena, update.function);
    LIST_PUSH(program->arena, program->totals,
              (Total){object, operation_name(first.operation),
                      identity_of(program->arena, first.operation, first.term->type)});
}

void keep_totals(Program *program)
{
    Arena *arena = program->arena;
    LIST(Object *) reducers = {0};
    FOR_EACH (function, program->functions) {
        InstructionList instructions = all_instructions(arena, function);
        FOR_EACH (call, instructions) {
            bool is_new = finds_view(call) && call->arguments.items[0]->kind == EXPRESSION_OBJECT;
            FOR_EACH (known, reducers)
                is_new = is_new && !finds_view_of(call, known);
            if (is_new)
                LIST_PUSH(arena, reducers, call->arguments.items[0]->object);
        }
    }
    FOR_EACH (reducer, reducers)
        if (program->totals.count < MAX_TOTALS)
            try_total(program, reducer);
    analyse_calls(program);
}
