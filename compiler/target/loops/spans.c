// An address that is linear in the loops' counters has its extremes where they have theirs.
#include "target/loops/spans.h"

#include "analysis/aliases.h"
#include "ir/walk.h"

enum { MAX_PAIRS = 48, MAX_ASSUMPTIONS = 32 };
#define BEYOND_MEMORY (INT64_C(1) << 56)

bool is_in_row(const Row *row, const Block *block)
{
    return dominates(row->data.flow, row->header, block);
}

// ==== Spans ====

// The least and the greatest distance from a first value.
typedef struct {
    Expression *below, *above;
} Reach;

// The values that an expression takes in the whole row.
typedef struct {
    Expression *first;
    Reach whole;
    const Block *header; // The outermost loop that moves it, or NULL.
    Expression *step;    // In that loop.
    Reach each;          // In one iteration of that loop.
} Span;

// A limit that has been read early may be one that the loop never gets to, and so be of any size.
static Expression *saturate(Arena *arena, Expression *far, Expression *falls,
                            const TripCount *trips)
{
    Expression *most = make_integer(arena, trips->last->type, UINT32_MAX);
    Expression *is_huge = make_binary(arena, OPERATOR_AND, trips->runs,
                                      make_binary(arena, OPERATOR_GREATER, trips->last, most));
    Expression *beyond =
        make_select(arena, falls, make_integer(arena, long_type, (uint64_t)-BEYOND_MEMORY),
                    make_integer(arena, long_type, BEYOND_MEMORY));
    return make_select(arena, is_huge, beyond, far);
}

static Reach widen(const Row *row, Reach reach, Expression *step, const TripCount *trips)
{
    Arena *arena = row->data.arena;
    // What a loop without iterations would reach does not matter.
    Expression *zero = make_zero(arena, long_type);
    Expression *falls = make_binary(arena, OPERATOR_LESS, step, zero);
    Expression *far =
        make_binary(arena, OPERATOR_MULTIPLY, make_convert(arena, long_type, trips->last), step);
    if (row->watched.count && trips->test->operands[0]->type.size == 8)
        far = saturate(arena, far, falls, trips);
    return (Reach){
        make_binary(arena, OPERATOR_ADD, reach.below, make_select(arena, falls, far, zero)),
        make_binary(arena, OPERATOR_ADD, reach.above, make_select(arena, falls, zero, far))};
}

// Puts all but the first value in terms of what comes before the loop.
static bool move_out(const Loop *loop, Position where, Span *span)
{
    Expression **parts[] = {&span->whole.below, &span->whole.above, &span->step, &span->each.below,
                            &span->each.above};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!(*parts[i] = find_invariant(loop, *parts[i], where)))
            return false;
    return true;
}

static bool find_span(const Row *row, Expression *value, Position where, Assumptions *assumptions,
                      Span *span)
{
    const DataFlow *data = &row->data;
    Expression *zero = make_zero(data->arena, long_type);
    *span = (Span){value, {zero, zero}, NULL, zero, {zero, zero}};
    for (const Block *header; (header = data->flow[where.block->index].loop);) {
        Loop loop = {.data = data, .header = header, .assumptions = assumptions};
        TripCount trips;
        Recurrence first;
        bool is_counted = find_trip_count(&loop, header, &trips) && where.block != header;
        // A side exit may hide a limit that is never met, or so far that the span would overflow.
        is_counted =
            is_counted &&
            (!data->facts[header->index].has_side_exit ||
             (trips.test->operands[0]->type.size < 8 && is_ordering(trips.test->operation)));
        loop.counter = is_counted ? loop.counter : NULL;
        if (!find_recurrence(&loop, span->first, where, &first) || !move_out(&loop, where, span) ||
            (first.step && !is_counted))
            return false;
        span->first = first.start;
        if (first.step)
            *span = (Span){first.start, widen(row, span->whole, first.step, &trips), header,
                           first.step, span->whole};
        where = exit_of(find_preheader(data->flow, header));
    }
    Loop before = {.data = data, .since = row->preheader};
    span->first = find_invariant(&before, span->first, where);
    return span->first && move_out(&before, where, span);
}

const Block *find_indexing_loop(const Row *row, Expression *address, Position where)
{
    Span span;
    return find_span(row, address, where, &(Assumptions){0}, &span) ? span.header : NULL;
}

// ==== The test ====

typedef struct {
    const Expression *place;
    Position position;
    bool is_store;
    Span span; // Of its bytes, from the first to the last. Zeroed until it has been measured.
} Access;

typedef struct {
    Builder *builder;
    const Row *row;
    Position position; // Of the code being searched.
    LIST(Access) accesses;
    Assumptions assumptions;
    Expression *verdict;
} Survey;

static Expression *combine(const Survey *survey, Expression *a, Operator operation, Expression *b)
{
    return make_binary(survey->builder->arena, operation, a, b);
}

static void require(Survey *survey, Expression *condition)
{
    survey->verdict =
        build_snapshot(survey->builder, combine(survey, survey->verdict, OPERATOR_AND, condition));
}

static void add_access(Survey *survey, const Expression *place, bool is_store)
{
    if (place->kind != EXPRESSION_LOAD || is_in_view(place, &survey->row->data.definitions))
        return;
    FOR_EACH (known, survey->accesses)
        if (known.position.block == survey->position.block &&
            known.position.index == survey->position.index && same_expression(known.place, place))
            return;
    LIST_PUSH(survey->builder->arena, survey->accesses,
              (Access){.place = place, .position = survey->position, .is_store = is_store});
}

static void add_load(const Expression *place, void *survey)
{
    add_access(survey, place, false);
}

static void find_accesses(Survey *survey)
{
    FOR_EACH (block, survey->row->data.function->blocks) {
        if (!is_in_row(survey->row, block))
            continue;
        FOR_EACH (instruction, block->instructions) {
            survey->position = (Position){block, instruction_index};
            if (instruction->target)
                add_access(survey, instruction->target, true);
            visit_instruction(instruction, add_load, survey);
        }
        survey->position = exit_of(block);
        visit_exit(&block->exit, add_load, survey);
    }
}

static bool measure(Survey *survey, Access *access)
{
    Span *span = &access->span;
    if (span->first)
        return true;
    if (!find_span(survey->row, access->place->operands[0], access->position, &survey->assumptions,
                   span))
        return false;
    Builder *builder = survey->builder;
    Expression *size = make_integer(builder->arena, long_type, access->place->type.size);
    span->first = build_snapshot(builder, span->first);
    span->whole.below = build_snapshot(builder, span->whole.below);
    span->whole.above =
        build_snapshot(builder, combine(survey, span->whole.above, OPERATOR_ADD, size));
    span->each.above = combine(survey, span->each.above, OPERATOR_ADD, size);
    return true;
}

static bool moves_with_column(const Row *row, const Span *span)
{
    FOR_EACH (column, row->columns)
        if (column == span->header)
            return true;
    return false;
}

// By how much the end of one reach passes the start of another, which begins `lead` bytes later.
static Expression *overhang(const Survey *survey, Reach one, Reach other, Expression *lead)
{
    return combine(survey, one.above, OPERATOR_SUBTRACT,
                   combine(survey, lead, OPERATOR_ADD, other.below));
}

// Two accesses keep out of each other's way if their spans lie apart, or if they move side by side
// within one step of each other.
static Expression *keep_apart(const Survey *survey, const Span *store, const Span *other)
{
    Arena *arena = survey->builder->arena;
    Expression *zero = make_zero(arena, long_type);
    Expression *lead = build_snapshot(
        survey->builder, combine(survey, other->first, OPERATOR_SUBTRACT, store->first));
    Expression *lag = make_unary(arena, OPERATOR_NEGATE, lead);
    Expression *are_apart =
        combine(survey,
                combine(survey, overhang(survey, store->whole, other->whole, lead),
                        OPERATOR_LESS_EQUAL, zero),
                OPERATOR_OR,
                combine(survey, overhang(survey, other->whole, store->whole, lag),
                        OPERATOR_LESS_EQUAL, zero));
    if (!moves_with_column(survey->row, other))
        return are_apart;
    Expression *step = store->step;
    Expression *width = make_select(arena, combine(survey, step, OPERATOR_LESS, zero),
                                    make_unary(arena, OPERATOR_NEGATE, step), step);
    Expression *are_abreast =
        combine(survey,
                combine(survey, overhang(survey, store->each, other->each, lead),
                        OPERATOR_LESS_EQUAL, width),
                OPERATOR_AND,
                combine(survey, overhang(survey, other->each, store->each, lag),
                        OPERATOR_LESS_EQUAL, width));
    are_abreast = combine(survey, are_abreast, OPERATOR_AND,
                          combine(survey, step, OPERATOR_EQUAL, other->step));
    return combine(survey, are_apart, OPERATOR_OR, are_abreast);
}

// To measure one may add more.
static bool test_assumptions(Survey *survey)
{
    Arena *arena = survey->builder->arena;
    FOR_EACH (assumption, survey->assumptions) {
        Span span;
        if (assumption_index == MAX_ASSUMPTIONS ||
            !find_span(survey->row, assumption.value, assumption.position, &survey->assumptions,
                       &span))
            return false;
        Expression *first =
            build_snapshot(survey->builder, make_convert(arena, long_type, span.first));
        Expression *bits =
            combine(survey, combine(survey, first, OPERATOR_ADD, span.whole.below), OPERATOR_OR,
                    combine(survey, first, OPERATOR_ADD, span.whole.above));
        require(survey, combine(survey, make_convert(arena, ulong_type, bits), OPERATOR_LESS_EQUAL,
                                make_integer(arena, ulong_type, INT32_MAX)));
    }
    return true;
}

static void spare_watched(Survey *survey)
{
    Arena *arena = survey->builder->arena;
    FOR_EACH (load, survey->row->watched) {
        Span span = {.first = load->operands[0],
                     .whole = {make_zero(arena, long_type),
                               make_integer(arena, long_type, load->type.size)}};
        FOR_EACH (access, survey->accesses)
            if (access.is_store)
                require(survey, keep_apart(survey, &access.span, &span));
    }
}

RowTest build_row_test(Builder *builder, const Row *row)
{
    Expression *one = make_integer(builder->arena, int_type, 1);
    Survey survey = {builder, row, .assumptions = row->assumptions, .verdict = one};
    find_accesses(&survey);
    Access *accesses = survey.accesses.items, *end = accesses + survey.accesses.count;
    int pairs = 0;
    for (Access *store = accesses; store < end; store++) {
        Store target = {without_offset(store->place->operands[0]), store->place};
        for (Access *other = accesses; store->is_store && other < end; other++) {
            if (other->is_store ? other < store
                                : !may_be_overwritten(other->place, &(Stores){&target, 1, 1}))
                continue;
            if (++pairs > MAX_PAIRS || !measure(&survey, store) ||
                !moves_with_column(row, &store->span) || !measure(&survey, other))
                return (RowTest){0};
            require(&survey, keep_apart(&survey, &store->span, &other->span));
        }
    }
    Expression *are_independent = survey.verdict;
    survey.verdict = row->watched.count ? one : are_independent;
    spare_watched(&survey);
    if (!test_assumptions(&survey))
        return (RowTest){0};
    return row->watched.count ? (RowTest){are_independent, survey.verdict}
                              : (RowTest){survey.verdict, NULL};
}
