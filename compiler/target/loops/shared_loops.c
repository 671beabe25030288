// A cilk_for over rows often has plain `for` loops over columns in its body. One work-item for each
// row would leave most of a GPU idle, and the rest far apart in memory. So several run the body,
// and share the iterations of those loops, if no variable carries from one to the next and a test
// shows that no memory does. Where the test fails, one work-item runs the row in order.
#include "analysis/calls.h"
#include "ir/iterations.h"
#include "ir/tidy.h"
#include "ir/walk.h"
#include "opt/forward.h"
#include "target/loops/aliases.h"
#include "target/loops/builder.h"
#include "target/loops/spans.h"

enum { FEWEST_COLUMNS = 16 };

static bool is_in_view(const Expression *place, const void *definitions)
{
    return place->kind == EXPRESSION_LOAD && leads_to_view(definitions, place->operands[0]);
}

// Returns the one block that leads to the first loop, or NULL.
static Block *find_row(Row *row)
{
    FOR_EACH (block, row->function->blocks)
        if (!row->header && row->flow[block->index].loop == block)
            row->header = block;
    if (!row->header)
        return NULL;
    row->liveness = find_liveness(row->arena, row->function);
    row->is_carried = NEW_ARRAY(row->arena, bool, row->function->variables.count);
    FOR_EACH (block, row->function->blocks)
        FOR_EACH (instruction, block->instructions) {
            const Variable *target = target_variable(instruction);
            if (!target || !is_in_row(row, block))
                continue;
            row->varies[target->index] = true;
            for (const Block *loop = row->flow[block->index].loop; loop;
                 loop = row->flow[loop->index].outer_loop)
                row->is_carried[target->index] |= may_be_read(&row->liveness, loop, target);
        }
    bool has_one_latch = row->flow[row->header->index].predecessors.count == 2;
    return has_one_latch ? find_way_in(row->flow, row->header) : NULL;
}

static bool is_in_column_loop(const Row *row, const Block *block)
{
    FOR_EACH (column, row->columns)
        if (loop_contains(row->flow, column.header, block))
            return true;
    return false;
}

static bool add_column_loop(Row *row, CountedLoop loop)
{
    FOR_EACH (column, row->columns) {
        if (column.header == loop.header)
            return true;
        if (loop_contains(row->flow, column.header, loop.header) ||
            loop_contains(row->flow, loop.header, column.header))
            return false;
    }
    LIST_PUSH(row->arena, row->columns, loop);
    return true;
}

// They are the loops that index the stores; or the first, if there are none.
static bool find_column_loops(Row *row, Block *way_in)
{
    CountedLoop loop;
    FOR_EACH (block, row->function->blocks)
        FOR_EACH (instruction, block->instructions) {
            const Expression *target = instruction->target;
            if (targets_memory(instruction) && !is_in_view(target, &row->definitions) &&
                !(is_in_row(row, block) &&
                  find_indexing_loop(row, block, target->operands[0], &loop) &&
                  add_column_loop(row, loop)))
                return false;
        }
    return row->columns.count ||
           (measure_loop(row, way_in->exit.targets[0], &loop) && add_column_loop(row, loop));
}

// Whether it ends only by its test, and no variable leaves one of its iterations.
static bool is_self_contained(const Row *row, const CountedLoop *loop)
{
    const Block *after = loop->header->exit.targets[1];
    FOR_EACH (block, row->function->blocks) {
        if (block == loop->header || !loop_contains(row->flow, loop->header, block))
            continue;
        FOR_EACH (instruction, block->instructions) {
            const Variable *set = target_variable(instruction);
            const Block *next = instruction == loop->step ? after : loop->header;
            if (set && may_be_read(&row->liveness, next, set))
                return false;
        }
    }
    return ends_only_at_header(row->flow, loop->header, &row->function->blocks);
}

// A view may carry a value from one iteration to the next, unless it is only ever updated.
static bool reads_view(const Definitions *definitions, const Block *block)
{
    FOR_EACH (instruction, block->instructions)
        if (!is_in_view(instruction->target, definitions) &&
            find_in_instruction(instruction, is_in_view, definitions))
            return true;
    return find_in_exit(&block->exit, is_in_view, definitions);
}

// A view must meet its terms in serial order, so only the first loop may update one, and only if no
// other is shared.
static bool can_share_block(const Row *row, const Block *block, const Stores *stores)
{
    bool may_reduce = row->columns.count == 1 && row->columns.items[0].header == row->header &&
                      is_in_column_loop(row, block);
    FOR_EACH (instruction, block->instructions) {
        if (instruction->kind != INSTRUCTION_ASSIGN && !(may_reduce && finds_view(instruction)))
            return false;
        if (hides_view(&row->definitions, instruction) ||
            (has_effect(instruction) && !is_in_column_loop(row, block)))
            return false;
    }
    return is_in_row(row, block) ? !reads_view(&row->definitions, block)
                                 : !may_read_any(block, stores);
}

static bool can_share(const Row *row)
{
    Stores stores = {0};
    add_stores_of(row->arena, row->function, &stores);
    FOR_EACH (block, row->function->blocks)
        if (!can_share_block(row, block, &stores))
            return false;
    FOR_EACH (column, row->columns)
        if (!is_self_contained(row, &column))
            return false;
    return true;
}

static Expression *count_of(Arena *arena, const CountedLoop *loop, Expression *start)
{
    const Expression *test = loop->header->exit.value;
    Expression *span =
        make_binary(arena, OPERATOR_SUBTRACT, make_convert(arena, ulong_type, loop->last),
                    make_convert(arena, ulong_type, start));
    return make_select(arena, make_binary(arena, test->operation, start, test->operands[1]),
                       make_binary(arena, OPERATOR_ADD, span, make_integer(arena, ulong_type, 1)),
                       make_zero(arena, ulong_type));
}

static Expression *ask(Builder *builder, const char *name, Type type, int level)
{
    return build_support(
        builder, QUERY(name), type,
        ARGUMENTS(builder, make_integer(builder->arena, int_type, (uint64_t)level)));
}

// Has the loop run this work-item's iterations, or all of them unless `is_shared`.
static void share_loop(Builder builder, const CountedLoop *loop, Expression *is_shared, int level)
{
    Arena *arena = builder.arena;
    Expression *variable = loop->variable, *one = make_integer(arena, ulong_type, 1);
    loop->way_in->exit.targets[0] = builder.block = new_block(&builder);
    Expression *count = build_snapshot(&builder, count_of(arena, loop, variable));
    Expression *trips =
        build_support(&builder, QUERY("clunk_trips"), ulong_type,
                      ARGUMENTS(&builder, make_integer(arena, int_type, (uint64_t)level), count));
    Expression *left = build_snapshot(&builder, make_select(arena, is_shared, trips, count));
    Expression *step =
        make_select(arena, is_shared, ask(&builder, "clunk_step", ulong_type, level), one);
    step = build_snapshot(&builder, make_convert(arena, variable->type, step));
    Expression *first =
        make_select(arena, is_shared, ask(&builder, "clunk_first_iteration", ulong_type, level),
                    make_zero(arena, ulong_type));
    build_assign(&builder, variable,
                 value_at_iteration(arena, variable, make_integer(arena, long_type, 1), first));
    build_jump(&builder, loop->header);

    loop->header->exit.value = left;
    loop->step->arguments.items[0] = make_binary(arena, OPERATOR_ADD, variable, step);
    builder.block = find_instruction(builder.function, loop->step, &(size_t){0});
    build_assign(&builder, left, make_binary(arena, OPERATOR_SUBTRACT, left, one));
}

// `test` has been built in `proof`, a block that is not yet in the function.
static void share_row(Builder builder, const Row *row, const Block *proof, Expression *test,
                      int level)
{
    Block *way_in = builder.block;
    Expression *is_shared =
        build_snapshot(&builder, ask(&builder, "clunk_is_split", int_type, level));
    FOR_EACH (column, row->columns)
        share_loop(builder, &column, is_shared, level);
    Block *start = way_in->exit.targets[0], *check = new_block(&builder);
    Block *alone = new_block(&builder), *idle = new_block(&builder);
    build_branch(&builder, is_shared, check, start);
    builder.block = check;
    check->instructions = proof->instructions;
    build_assign(&builder, is_shared, test);
    build_branch(&builder, is_shared, start, alone);
    builder.block = alone;
    build_branch(&builder, ask(&builder, "clunk_first_iteration", ulong_type, level), idle, start);
    builder.block = idle;
    build_return(&builder, NULL);
}

// NULL if it is not plain, or plainly too short to be worth sharing.
static Expression *estimate_columns(const Row *row)
{
    static const Primitive worth = {"clunk_columns_to_share", PRIMITIVE_PURE, 0};
    Arena *arena = row->arena;
    Expression *operands[] = {NULL, make_integer(arena, ulong_type, FEWEST_COLUMNS)};
    FOR_EACH (column, row->columns) {
        Expression *count =
            in_terms_of_parameters(&row->definitions, count_of(arena, &column, column.start));
        operands[0] = column_index ? larger_count(arena, operands[0], count) : count;
    }
    if (!operands[0] ||
        (operands[0]->kind == EXPRESSION_INTEGER && operands[0]->integer < FEWEST_COLUMNS))
        return NULL;
    return make_primitive(arena, ulong_type, &worth, operands, 2);
}

Expression *share_columns(KernelMaker *maker, Function *body, int level)
{
    Arena *arena = maker->arena;
    if (has_escaping_variable(body) || body->effects & EFFECT_POLLS ||
        maker->program->signed_overflow_wraps)
        return NULL;
    tidy_blocks(arena, body);
    Row row = {.arena = arena,
               .function = body,
               .flow = find_flow(arena, body),
               .definitions = find_definitions(arena, body),
               .varies = NEW_ARRAY(arena, bool, body->variables.count)};
    Block *way_in = find_row(&row);
    if (!way_in || !find_column_loops(&row, way_in) || !can_share(&row))
        return NULL;
    Expression *estimate = estimate_columns(&row);
    Builder proof = start_fragment(arena, body, way_in->exit.location);
    Expression *test = estimate ? build_independence_test(&proof, &row) : NULL;
    if (!test)
        return NULL;
    share_row((Builder){arena, body, way_in, proof.location}, &row, proof.block, test, level);
    forward_values(arena, body);
    return estimate;
}
