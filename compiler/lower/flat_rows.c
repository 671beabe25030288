// A cilk_for over rows often has a plain `for` over columns as its body. One work-item for each row
// would leave most of a GPU idle, and the rest far apart in memory. So the inner loop is shared out
// like a cilk_for, if no variable carries from one iteration to the next and a test shows that no
// memory does. Where the test fails, one work-item runs the row in order.
#include "analysis/liveness.h"
#include "ir/iterations.h"
#include "ir/walk.h"
#include "lower/flat_aliases.h"
#include "lower/flat_builder.h"
#include "lower/flat_spans.h"
#include "lower/forward.h"

// The header of the only outermost loop, if nothing follows it. Sets what varies.
static Block *find_last_loop(SerialLoop *serial)
{
    Block *header = NULL;
    FOR_EACH (block, serial->function->blocks)
        if (!header && serial->flow[block->index].loop == block)
            header = block;
    const Block *after = header ? header->exit.targets[1] : NULL;
    if (!after || after->instructions.count || after->exit.kind != EXIT_RETURN)
        return NULL;
    FOR_EACH (block, serial->function->blocks) {
        bool is_inside = loop_contains(serial->flow, header, block);
        for (unsigned i = 0; block != header && i < successor_count(block); i++) {
            const Block *next = block->exit.targets[i];
            if (is_inside ? !loop_contains(serial->flow, header, next)
                          : next->index <= block->index)
                return NULL;
        }
        FOR_EACH (instruction, block->instructions)
            if (is_inside && instruction->target && variable_of(instruction->target))
                serial->varies[instruction->target->variable->index] = true;
    }
    return header;
}

static bool carries_variables(const SerialLoop *serial, const CountedLoop *counted)
{
    Liveness liveness = find_liveness(serial->arena, serial->function);
    FOR_EACH (variable, serial->function->variables)
        if (serial->varies[variable->index] && variable != counted->variable->variable &&
            set_contains(liveness.at_start[serial->header->index], variable))
            return true;
    return false;
}

typedef struct {
    const Definitions *definitions;
    bool is_found;
} ViewSearch;

static void find_view_read(const Expression *expression, void *context)
{
    ViewSearch *search = context;
    search->is_found |= expression->kind == EXPRESSION_LOAD &&
                        leads_to_view(search->definitions, expression->operands[0]);
}

// A view may carry a value from one iteration to the next, unless it is only ever updated.
static bool reads_view(const Definitions *definitions, const Block *block)
{
    ViewSearch search = {definitions, false};
    FOR_EACH (instruction, block->instructions) {
        const Expression *target = instruction->target;
        if (target->kind != EXPRESSION_LOAD || !leads_to_view(definitions, target->operands[0]))
            visit_instruction(instruction, find_view_read, &search);
    }
    visit_exit(&block->exit, find_view_read, &search);
    return search.is_found;
}

// The loop may only assign, and the code before it only compute what the loop cannot change.
static bool can_share(const SerialLoop *serial)
{
    Stores stores = {0};
    add_stores_of(serial->arena, serial->function, &stores);
    FOR_EACH (block, serial->function->blocks) {
        bool is_inside = loop_contains(serial->flow, serial->header, block);
        FOR_EACH (instruction, block->instructions)
            if (is_inside ? (instruction->kind != INSTRUCTION_ASSIGN && !finds_view(instruction)) ||
                                hides_view(&serial->definitions, instruction)
                          : instruction->callee || has_effect(instruction))
                return false;
        if (is_inside ? reads_view(&serial->definitions, block) : may_read_any(block, &stores))
            return false;
    }
    return true;
}

// The loop's number of iterations.
static Expression *count_of(Arena *arena, const CountedLoop *counted, Expression *first)
{
    Expression *span =
        make_binary(arena, OPERATOR_SUBTRACT, make_convert(arena, ulong_type, counted->last),
                    make_convert(arena, ulong_type, first));
    const Expression *test = counted->header->exit.value;
    Expression *runs = make_binary(arena, test->operation, first, test->operands[1]);
    return make_select(arena, runs,
                       make_binary(arena, OPERATOR_ADD, span, make_integer(arena, ulong_type, 1)),
                       make_zero(arena, ulong_type));
}

// `test` has been built in `proof`, a block that is not yet in the function.
static void share_loop(Builder builder, const CountedLoop *counted, const Block *proof,
                       Expression *test, Expression *which)
{
    Arena *arena = builder.arena;
    Expression *variable = counted->variable, *one = make_integer(arena, ulong_type, 1);
    Expression *left =
        make_variable(arena, add_variable(arena, builder.function, "left", ulong_type));
    Expression *step =
        make_variable(arena, add_variable(arena, builder.function, "step", variable->type));
    Expression *count = build_snapshot(&builder, count_of(arena, counted, variable));
    Expression *first = build_support(&builder, QUERY("clunk_first_iteration"), ulong_type,
                                      ARGUMENTS(&builder, which));
    build_assign(&builder, left, make_select(arena, first, make_zero(arena, ulong_type), count));
    build_assign(&builder, step, make_integer(arena, variable->type, 1));
    Block *check = new_block(&builder), *split = new_block(&builder);
    build_branch(
        &builder,
        build_support(&builder, QUERY("clunk_is_split"), int_type, ARGUMENTS(&builder, which)),
        check, counted->header);
    builder.block = check;
    check->instructions = proof->instructions;
    build_branch(&builder, test, split, counted->header);

    builder.block = split;
    build_assign(&builder, left,
                 build_support(&builder, QUERY("clunk_trips"), ulong_type,
                               ARGUMENTS(&builder, which, count)));
    build_assign(&builder, step,
                 make_convert(arena, variable->type,
                              build_support(&builder, QUERY("clunk_step"), ulong_type,
                                            ARGUMENTS(&builder, which))));
    build_assign(&builder, variable,
                 value_at_iteration(arena, variable, make_integer(arena, long_type, 1), first));
    build_jump(&builder, counted->header);

    counted->header->exit.value = left;
    counted->step->arguments.items[0] = make_binary(arena, OPERATOR_ADD, variable, step);
    builder.block = find_instruction(builder.function, counted->step, &(size_t){0});
    build_assign(&builder, left, make_binary(arena, OPERATOR_SUBTRACT, left, one));
}

// NULL if it is not plain, or plainly too short to be worth sharing.
static Expression *estimate_columns(const SerialLoop *serial, const CountedLoop *counted)
{
    static const Primitive worth = {"clunk_columns_to_share", PRIMITIVE_PURE, 0};
    enum { FEWEST_COLUMNS = 16 };
    Expression *count = in_terms_of_parameters(&serial->definitions,
                                               count_of(serial->arena, counted, counted->start));
    if (!count || (count->kind == EXPRESSION_INTEGER && count->integer < FEWEST_COLUMNS))
        return NULL;
    return make_primitive(
        serial->arena, ulong_type, &worth,
        (Expression *[]){count, make_integer(serial->arena, ulong_type, FEWEST_COLUMNS)}, 2);
}

Expression *share_columns(Flattener *flattener, Function *body, int level)
{
    Arena *arena = flattener->arena;
    const bool *escapes = find_escaping_variables(arena, body);
    FOR_EACH (variable, body->variables)
        if (escapes[variable->index])
            return NULL;
    if (body->effects & EFFECT_POLLS || flattener->program->signed_overflow_wraps)
        return NULL;
    hoist_from_serial_loops(arena, body);
    SerialLoop serial = {.arena = arena,
                         .function = body,
                         .flow = find_flow(arena, body),
                         .definitions = find_definitions(arena, body),
                         .varies = NEW_ARRAY(arena, bool, body->variables.count)};
    Block *header = find_last_loop(&serial);
    serial.header = header;
    CountedLoop counted;
    if (!header || !find_counted_loop(&serial, header, &counted) ||
        carries_variables(&serial, &counted) || !can_share(&serial))
        return NULL;
    Expression *estimate = estimate_columns(&serial, &counted);
    Builder proof = start_fragment(arena, body, header->exit.location);
    Expression *test = estimate ? build_independence_test(&proof, &serial, &counted) : NULL;
    if (!test)
        return NULL;
    share_loop((Builder){arena, body, counted.way_in, proof.location}, &counted, proof.block, test,
               make_integer(arena, int_type, (uint64_t)level));
    forward_values(arena, body);
    return estimate;
}
