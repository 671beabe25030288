// An address that is linear in the loops' counters has its extremes where they have theirs.
#include "target/loops/spans.h"

#include "ir/walk.h"
#include "target/loops/aliases.h"

enum { MAX_COUNTERS = 4, MAX_PAIRS = 48, MAX_STEPS = 300 };

// The counters in whose terms an address is wanted, and the values to give them.
typedef struct {
    const Row *row;
    CountedLoop loops[MAX_COUNTERS];
    Expression *values[MAX_COUNTERS];
    unsigned count;
    unsigned uses; // A bit for each counter that has been met.
    int steps_left;
} Corner;

// Works in longs, so it needs arithmetic that does not wrap round in fewer bits.
static Expression *evaluate_varying(Corner *corner, const Expression *value,
                                    Expression *const *operands, unsigned varying)
{
    Arena *arena = corner->row->arena;
    Type type = value->type;
    if (type.kind == TYPE_POINTER)
        return value->kind == EXPRESSION_BINARY ? make_offset(arena, operands[0], operands[1])
                                                : NULL;
    if (type.kind != TYPE_INTEGER || (!type.is_signed && type.size < 8))
        return NULL;
    if (value->kind == EXPRESSION_CONVERT)
        return value->operands[0]->type.kind == TYPE_INTEGER &&
                       value->operands[0]->type.size <= type.size
                   ? operands[0]
                   : NULL;
    bool is_linear = value->kind == EXPRESSION_BINARY && operands[0]->type.kind == TYPE_INTEGER &&
                     (value->operation == OPERATOR_ADD || value->operation == OPERATOR_SUBTRACT ||
                      (value->operation == OPERATOR_MULTIPLY && varying == 1));
    return is_linear
               ? make_binary(arena, value->operation, make_convert(arena, long_type, operands[0]),
                             make_convert(arena, long_type, operands[1]))
               : NULL;
}

// In terms of what does not vary in the row; NULL if that cannot be.
static Expression *evaluate(Corner *corner, Expression *value)
{
    const Row *row = corner->row;
    if (!value || --corner->steps_left < 0)
        return NULL;
    for (unsigned i = 0; i < corner->count; i++)
        if (same_expression(value, corner->loops[i].variable)) {
            corner->uses |= 1u << i;
            return corner->values[i];
        }
    if (variable_of(value) && row->varies[value->variable->index])
        return row->is_carried[value->variable->index]
                   ? NULL
                   : evaluate(corner, sole_value(&row->definitions, value));
    if (value->kind == EXPRESSION_LOAD || value->kind == EXPRESSION_PART || may_divide_badly(value))
        return NULL;
    Expression *operands[MAX_OPERANDS] = {0};
    unsigned uses = corner->uses, varying = 0;
    for (unsigned i = 0; i < value->operand_count; i++) {
        corner->uses = 0;
        operands[i] = evaluate(corner, value->operands[i]);
        if (!operands[i])
            return NULL;
        varying += corner->uses != 0;
        uses |= corner->uses;
    }
    corner->uses = uses;
    return varying ? evaluate_varying(corner, value, operands, varying)
                   : remake_expression(row->arena, value, operands);
}

static Expression *fixed_long(const Row *row, Expression *value)
{
    value = evaluate(&(Corner){.row = row, .steps_left = MAX_STEPS}, value);
    return value ? make_convert(row->arena, long_type, value) : NULL;
}

static Instruction *last_write(const Block *block, const Expression *variable)
{
    for (size_t i = block->instructions.count; i-- > 0;)
        if (target_variable(block->instructions.items[i]) == variable->variable)
            return block->instructions.items[i];
    return NULL;
}

// The latch ends with the step, and nothing but the start sets the variable too.
static bool counts_up(const Row *row, const CountedLoop *loop, const Block *latch)
{
    return row->definitions.of[loop->variable->variable->index].writes.count == 2 && loop->step &&
           loop->step == LIST_LAST(latch->instructions) && latch->exit.kind == EXIT_JUMP &&
           loop->step->target->kind == EXPRESSION_VARIABLE &&
           steps_by_one(loop->step, OPERATOR_ADD);
}

bool measure_loop(const Row *row, Block *header, CountedLoop *found)
{
    const BlockList *before = &row->flow[header->index].predecessors;
    const Expression *test = find_loop_test(row->flow, header);
    if (before->count != 2 || header->instructions.count || !test ||
        (test->operation != OPERATOR_LESS && test->operation != OPERATOR_LESS_EQUAL))
        return false;
    *found = (CountedLoop){
        .header = header, .way_in = find_way_in(row->flow, header), .variable = test->operands[0]};
    Type type = found->variable->type;
    if (!found->way_in || type.size < (type.is_signed ? 4 : 8))
        return false;
    found->step = last_write(before->items[1], found->variable);
    const Instruction *start = last_write(found->way_in, found->variable);
    if (!start || start->kind != INSTRUCTION_ASSIGN || start->target->kind != EXPRESSION_VARIABLE ||
        !counts_up(row, found, before->items[1]))
        return false;
    found->start = start->arguments.items[0];
    // The first loop's counter still has its first value where the test is made.
    found->first = header == row->header ? make_convert(row->arena, long_type, found->variable)
                                         : fixed_long(row, found->start);
    found->last = fixed_long(row, test->operands[1]);
    if (found->last && test->operation == OPERATOR_LESS)
        found->last = make_binary(row->arena, OPERATOR_SUBTRACT, found->last,
                                  make_integer(row->arena, long_type, 1));
    return found->first && found->last;
}

bool is_in_row(const Row *row, const Block *block)
{
    return dominates(row->flow, row->header, block);
}

// Every counted loop round the block at its first iteration.
static Corner first_corner(const Row *row, const Block *block)
{
    Corner corner = {.row = row, .steps_left = MAX_STEPS};
    for (Block *loop = row->flow[block->index].loop; loop && corner.count < MAX_COUNTERS;
         loop = row->flow[loop->index].outer_loop)
        corner.count += loop != block && measure_loop(row, loop, &corner.loops[corner.count]);
    for (unsigned i = 0; i < corner.count; i++)
        corner.values[i] = corner.loops[i].first;
    return corner;
}

bool find_indexing_loop(const Row *row, const Block *block, Expression *address, CountedLoop *found)
{
    Corner corner = first_corner(row, block);
    if (!evaluate(&corner, address) || __builtin_popcount(corner.uses) != 1)
        return false;
    *found = corner.loops[__builtin_ctz(corner.uses)];
    return true;
}

// The bytes that one access touches in the whole row, as offsets from its base.
typedef struct {
    const Expression *place;
    const Block *block;
    bool is_store;
    Expression *base;         // NULL until it has been measured.
    Expression *first, *step; // `step` is NULL unless only a column loop moves the address.
    Expression *low, *high;
} Span;

typedef struct {
    Builder *builder;
    const Row *row;
    const Instruction *instruction; // The one being searched,
    const Block *block;             // and its block.
    LIST(Span) spans;
} Survey;

static Expression *combine(const Survey *survey, Expression *a, Operator operation, Expression *b)
{
    return make_binary(survey->row->arena, operation, a, b);
}

static Expression *offset_at(const Survey *survey, Corner *corner, Span *span)
{
    corner->steps_left = MAX_STEPS;
    corner->uses = 0;
    Expression *address = evaluate(corner, span->place->operands[0]);
    if (!address)
        return NULL;
    span->base = without_offset(address);
    return span->base == address ? make_zero(survey->row->arena, long_type)
                                 : build_snapshot(survey->builder, address->operands[1]);
}

static bool measure(const Survey *survey, Span *span)
{
    if (span->base)
        return true;
    Arena *arena = survey->row->arena;
    Corner corner = first_corner(survey->row, span->block);
    span->low = span->high = span->first = offset_at(survey, &corner, span);
    if (!span->first)
        return false;
    unsigned uses = corner.uses;
    Expression *zero = make_zero(arena, long_type);
    for (unsigned i = 0; i < corner.count; i++) {
        if (!(uses >> i & 1))
            continue;
        corner.values[i] = corner.loops[i].last;
        Expression *reach =
            combine(survey, offset_at(survey, &corner, span), OPERATOR_SUBTRACT, span->first);
        Expression *falls = combine(survey, reach, OPERATOR_LESS, zero);
        span->low =
            combine(survey, span->low, OPERATOR_ADD, make_select(arena, falls, reach, zero));
        span->high =
            combine(survey, span->high, OPERATOR_ADD, make_select(arena, falls, zero, reach));
        corner.values[i] =
            combine(survey, corner.loops[i].first, OPERATOR_ADD, make_integer(arena, long_type, 1));
        FOR_EACH (column, survey->row->columns)
            if (uses == 1u << i && column.header == corner.loops[i].header)
                span->step = combine(survey, offset_at(survey, &corner, span), OPERATOR_SUBTRACT,
                                     span->first);
        corner.values[i] = corner.loops[i].first;
    }
    span->low = build_snapshot(survey->builder, span->low);
    span->high = build_snapshot(survey->builder,
                                combine(survey, span->high, OPERATOR_ADD,
                                        make_integer(arena, long_type, span->place->type.size)));
    return true;
}

static void note_access(const Expression *place, void *context)
{
    Survey *survey = context;
    if (place->kind != EXPRESSION_LOAD ||
        leads_to_view(&survey->row->definitions, place->operands[0]))
        return;
    bool is_store = survey->instruction && place == survey->instruction->target;
    FOR_EACH (span, survey->spans)
        if (span.block == survey->block && same_expression(span.place, place)) {
            survey->spans.items[span_index].is_store |= is_store;
            return;
        }
    LIST_PUSH(survey->row->arena, survey->spans,
              (Span){.place = place, .block = survey->block, .is_store = is_store});
}

static Expression *magnitude(const Survey *survey, Expression *value)
{
    static const Primitive absolute = {"abs", PRIMITIVE_PURE, 0};
    Arena *arena = survey->row->arena;
    return make_convert(arena, long_type, make_primitive(arena, ulong_type, &absolute, &value, 1));
}

// Two accesses keep out of each other's way if their spans lie apart, or if they move side by side
// within one step of each other.
static Expression *keep_apart(const Survey *survey, const Span *store, const Span *other)
{
    Arena *arena = survey->row->arena;
    Expression *gap = combine(survey, other->base, OPERATOR_SUBTRACT, store->base);
    Expression *above = combine(survey, combine(survey, gap, OPERATOR_ADD, other->low),
                                OPERATOR_GREATER_EQUAL, store->high);
    Expression *below = combine(survey, combine(survey, gap, OPERATOR_ADD, other->high),
                                OPERATOR_LESS_EQUAL, store->low);
    Expression *are_apart = combine(survey, above, OPERATOR_OR, below);
    if (!other->step)
        return are_apart;
    uint64_t a = store->place->type.size, b = other->place->type.size;
    Expression *lead = combine(survey, combine(survey, gap, OPERATOR_ADD, other->first),
                               OPERATOR_SUBTRACT, store->first);
    Expression *width = combine(survey, magnitude(survey, lead), OPERATOR_ADD,
                                make_integer(arena, long_type, a > b ? a : b));
    Expression *are_abreast =
        combine(survey, combine(survey, store->step, OPERATOR_EQUAL, other->step), OPERATOR_AND,
                combine(survey, width, OPERATOR_LESS_EQUAL, magnitude(survey, store->step)));
    return combine(survey, are_apart, OPERATOR_OR, are_abreast);
}

static void find_accesses(Survey *survey)
{
    const Row *row = survey->row;
    FOR_EACH (block, row->function->blocks) {
        if (!is_in_row(row, block))
            continue;
        survey->block = block;
        FOR_EACH (instruction, block->instructions) {
            survey->instruction = instruction;
            visit_instruction(instruction, note_access, survey);
        }
        visit_exit(&block->exit, note_access, survey);
    }
}

Expression *build_independence_test(Builder *builder, const Row *row)
{
    Survey survey = {.builder = builder, .row = row};
    find_accesses(&survey);
    Expression *verdict = make_integer(row->arena, int_type, 1);
    Span *spans = survey.spans.items, *end = spans + survey.spans.count;
    int pairs = 0;
    for (Span *store = spans; store < end; store++) {
        Store target = {without_offset(store->place->operands[0]), store->place};
        for (Span *other = spans; store->is_store && other < end; other++) {
            if (!other->is_store && !may_be_overwritten(other->place, &(Stores){&target, 1, 1}))
                continue;
            if (++pairs > MAX_PAIRS || !measure(&survey, store) || !store->step ||
                !measure(&survey, other))
                return NULL;
            verdict = build_snapshot(builder, combine(&survey, verdict, OPERATOR_AND,
                                                      keep_apart(&survey, store, other)));
        }
    }
    return verdict;
}
