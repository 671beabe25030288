#include "analysis/induction.h"

#include "analysis/loops.h"
#include "ir/walk.h"

// Variables share their definitions, so a tree that spells them out may be exponentially large.
enum { MAX_NODES = 100 };

static void add_write(DataFlow *data, const Variable *variable, Write write)
{
    if (variable)
        LIST_PUSH(data->arena, data->writes[variable->index], write);
}

static void add_writes_of(DataFlow *data, const Instruction *instruction, Position position)
{
    if (only_declares(instruction))
        return;
    bool is_plain =
        instruction->kind == INSTRUCTION_ASSIGN && instruction->target->kind == EXPRESSION_VARIABLE;
    add_write(data, target_variable(instruction),
              (Write){position, is_plain ? instruction->arguments.items[0] : NULL});
    if (instruction->kind != INSTRUCTION_TAKE_SLOT)
        return;
    add_write(data, instruction->spawn->result, (Write){position, NULL});
    FOR_EACH (variable, instruction->spawn->captured)
        add_write(data, variable, (Write){position, NULL});
}

DataFlow find_data_flow(const Program *program, const Function *function)
{
    Arena *arena = program->arena;
    DataFlow data = {.arena = arena,
                     .function = function,
                     .flow = find_flow(arena, function),
                     .writes = NEW_ARRAY(arena, Writes, function->variables.count),
                     .escapes = find_escaping_variables(arena, function),
                     .count = function->variables.count,
                     .signed_overflow_wraps = program->signed_overflow_wraps};
    FOR_EACH (block, function->blocks)
        FOR_EACH (instruction, block->instructions)
            add_writes_of(&data, instruction, (Position){block, instruction_index});
    return data;
}

bool precedes(const DataFlow *data, Position first, Position second)
{
    return first.block == second.block ? first.index < second.index
                                       : dominates(data->flow, first.block, second.block);
}

bool is_in_loop(const Loop *loop, const Block *block)
{
    return !loop->header || loop_contains(loop->data->flow, loop->header, block);
}

// ==== Recurrences ====

typedef struct {
    const Loop *loop;
    Arena *arena;
    int nodes_left;
} Evaluator;

static bool evaluate(Evaluator *evaluator, const Expression *value, Position where,
                     Recurrence *found);

// Arithmetic in such a type can be done in longs instead.
static bool is_exact(const Loop *loop, Type type)
{
    return type.kind == TYPE_POINTER ||
           (type.kind == TYPE_INTEGER && (type.size == 8 || (type.size == 4 && type.is_signed &&
                                                             !loop->data->signed_overflow_wraps)));
}

static Expression *widened(Arena *arena, Expression *value)
{
    return value->type.kind == TYPE_POINTER ? value : make_convert(arena, long_type, value);
}

static Expression *add(Arena *arena, Expression *left, Operator operation, Expression *right)
{
    left = left ? widened(arena, left) : make_zero(arena, long_type);
    if (!right)
        return left;
    return left->type.kind == TYPE_POINTER
               ? make_offset(arena, left, right)
               : make_binary(arena, operation, left, widened(arena, right));
}

static Recurrence scaled(Arena *arena, Recurrence varying, Expression *factor)
{
    factor = widened(arena, factor);
    return (Recurrence){make_binary(arena, OPERATOR_MULTIPLY, varying.start, factor),
                        make_binary(arena, OPERATOR_MULTIPLY, varying.step, factor)};
}

// At least one of the operands varies.
static bool combine(const Evaluator *evaluator, const Expression *value, const Recurrence *operands,
                    Recurrence *found)
{
    Arena *arena = evaluator->arena;
    Recurrence left = operands[0], right = operands[1];
    Type type = value->type, from = value->operands[0]->type;
    if (value->kind == EXPRESSION_CONVERT) {
        *found = left;
        return type.kind == TYPE_INTEGER && from.kind == TYPE_INTEGER &&
               (type.size == 8 || (type.is_signed && type.size > from.size));
    }
    if (value->kind != EXPRESSION_BINARY || !is_exact(evaluator->loop, type) ||
        from.kind != type.kind)
        return false;
    Operator operation = value->operation;
    if (operation == OPERATOR_ADD || operation == OPERATOR_SUBTRACT)
        *found = (Recurrence){add(arena, left.start, operation, right.start),
                              add(arena, left.step, operation, right.step)};
    else if (operation == OPERATOR_MULTIPLY && !(left.step && right.step))
        *found = left.step ? scaled(arena, left, right.start) : scaled(arena, right, left.start);
    else if (operation == OPERATOR_SHIFT_LEFT && right.start->kind == EXPRESSION_INTEGER &&
             !right.step && right.start->integer < 32)
        *found = scaled(arena, left, make_integer(arena, long_type, 1ul << right.start->integer));
    else
        return false;
    return true;
}

// Whether the write is `variable = variable + x`, or goes by way of a copy as `variable++` does.
static bool is_update(const DataFlow *data, const Expression *variable, Write write)
{
    const Expression *sum = write.value;
    if (sum->kind != EXPRESSION_BINARY || sum->operands[0]->kind != EXPRESSION_VARIABLE ||
        (sum->operation != OPERATOR_ADD && sum->operation != OPERATOR_SUBTRACT))
        return false;
    size_t index = sum->operands[0]->variable->index;
    if (index == variable->variable->index || index >= data->count ||
        data->writes[index].count != 1)
        return index == variable->variable->index;
    Write copy = data->writes[index].items[0];
    return copy.value && same_expression(copy.value, variable) && !data->escapes[index] &&
           copy.position.block == write.position.block &&
           precedes(data, copy.position, write.position);
}

// The step of such an update, if each iteration runs it once; else NULL.
static Expression *find_step(Evaluator *evaluator, Write write)
{
    const Loop *loop = evaluator->loop;
    const BlockFlow *flow = loop->data->flow;
    const Expression *sum = write.value;
    const Block *block = write.position.block;
    Recurrence step;
    if (!loop->header || flow[block->index].loop != loop->header ||
        !runs_in_each_iteration(flow, loop->header, block) ||
        !evaluate(evaluator, sum->operands[1], write.position, &step) || step.step)
        return NULL;
    return add(evaluator->arena, NULL, sum->operation, step.start);
}

static bool evaluate_variable(Evaluator *evaluator, const Expression *value, Position where,
                              Recurrence *found)
{
    const Loop *loop = evaluator->loop;
    const DataFlow *data = loop->data;
    Arena *arena = evaluator->arena;
    const Variable *variable = value->variable;
    if (variable->index >= data->count || data->escapes[variable->index])
        return false;
    const Write *only = NULL;
    FOR_EACH (write, data->writes[variable->index]) {
        if (!is_in_loop(loop, write.position.block))
            continue;
        if (only || !write.value)
            return false;
        only = &data->writes[variable->index].items[write_index];
    }
    *found = (Recurrence){(Expression *)value, NULL};
    if (!only && !loop->header) {
        if (variable == loop->counter)
            *found = (Recurrence){widened(arena, found->start), make_integer(arena, long_type, 1)};
        FOR_EACH (parameter, data->function->parameters)
            if (parameter == variable)
                return true;
        return false;
    }
    if (!only)
        return true;
    bool is_after = precedes(data, only->position, where);
    if (!is_update(data, value, *only))
        return is_after && evaluate(evaluator, only->value, only->position, found);
    found->step = find_step(evaluator, *only);
    found->start = add(arena, found->start, OPERATOR_ADD, is_after ? found->step : NULL);
    return found->step && (variable == loop->counter || is_exact(loop, variable->type));
}

static bool evaluate(Evaluator *evaluator, const Expression *value, Position where,
                     Recurrence *found)
{
    if (--evaluator->nodes_left < 0)
        return false;
    if (value->kind == EXPRESSION_VARIABLE)
        return evaluate_variable(evaluator, value, where, found);
    if (is_place(value) || value->kind == EXPRESSION_ADDRESS || may_divide_badly(value) ||
        (value->kind == EXPRESSION_PRIMITIVE && value->primitive->kind != PRIMITIVE_PURE))
        return false;
    Recurrence operands[MAX_OPERANDS] = {0};
    Expression *starts[MAX_OPERANDS] = {0};
    bool varies = false;
    for (unsigned i = 0; i < value->operand_count; i++) {
        if (!evaluate(evaluator, value->operands[i], where, &operands[i]))
            return false;
        starts[i] = operands[i].start;
        varies |= operands[i].step != NULL;
    }
    if (varies)
        return combine(evaluator, value, operands, found);
    *found = (Recurrence){remake_expression(evaluator->arena, value, starts), NULL};
    return true;
}

bool find_recurrence(const Loop *loop, const Expression *value, Position where, Recurrence *found)
{
    return evaluate(&(Evaluator){loop, loop->data->arena, MAX_NODES}, value, where, found);
}

Expression *find_invariant(const Loop *loop, const Expression *value, Position where)
{
    Recurrence found;
    return find_recurrence(loop, value, where, &found) && !found.step ? found.start : NULL;
}

// ==== Trip counts ====

static Position exit_of(const Block *block)
{
    return (Position){block, block->instructions.count};
}

// By how much the left side gains on the right in each iteration; 0 unless that is a constant.
static int64_t find_gain(Arena *arena, const Recurrence *sides)
{
    const Expression *gain = add(arena, sides[0].step, OPERATOR_SUBTRACT, sides[1].step);
    return gain->kind == EXPRESSION_INTEGER && gain->integer != UINT64_C(1) << 63
               ? (int64_t)gain->integer
               : 0;
}

// Whether the sides close in on each other, and neither can wrap round before they meet.
static bool is_sure_to_end(const Loop *loop, const Expression *test, const Recurrence *sides,
                           int64_t gain)
{
    Operator operation = test->operation;
    Type type = test->operands[0]->type;
    bool is_unit = (gain == 1 || gain == -1) && !(sides[0].step && sides[1].step);
    bool is_strict = operation == OPERATOR_LESS || operation == OPERATOR_GREATER;
    bool rises = operation == OPERATOR_LESS || operation == OPERATOR_LESS_EQUAL;
    if (operation == OPERATOR_NOT_EQUAL)
        return is_unit && is_exact(loop, type);
    if (gain == 0 || rises != (gain > 0))
        return false;
    if (is_exact(loop, type) && (type.is_signed || type.kind == TYPE_POINTER))
        return true;
    // A step that leaves the counter short of the limit has not wrapped.
    const Block *header = loop->header;
    return is_strict && is_unit && (type.size == 8 || header->instructions.count == 0);
}

bool find_trip_count(Loop *loop, TripCount *found)
{
    const DataFlow *data = loop->data;
    Arena *arena = data->arena;
    const Block *header = loop->header;
    const Expression *test = header->exit.value;
    if (header->exit.kind != EXIT_BRANCH || is_in_loop(loop, header->exit.targets[1]) ||
        test->kind != EXPRESSION_BINARY ||
        !(is_ordering(test->operation) || test->operation == OPERATOR_NOT_EQUAL) ||
        test->operands[0]->type.kind == TYPE_FLOAT ||
        !ends_only_at_header(data->flow, header, &data->function->blocks))
        return false;
    Recurrence sides[2];
    for (int i = 0; i < 2; i++) {
        Loop trusting = {data, header, variable_of(test->operands[i])};
        if (!find_recurrence(&trusting, test->operands[i], exit_of(header), &sides[i]))
            return false;
        loop->counter = sides[i].step ? trusting.counter : loop->counter;
    }
    int64_t gain = find_gain(arena, sides);
    if (!is_sure_to_end(loop, test, sides, gain))
        return false;

    Type type = test->operands[0]->type;
    found->runs = make_binary(arena, test->operation, make_convert(arena, type, sides[0].start),
                              make_convert(arena, type, sides[1].start));
    Expression *distance = make_binary(arena, OPERATOR_SUBTRACT,
                                       make_convert(arena, ulong_type, sides[gain > 0].start),
                                       make_convert(arena, ulong_type, sides[gain < 0].start));
    bool reaches_limit =
        test->operation == OPERATOR_LESS_EQUAL || test->operation == OPERATOR_GREATER_EQUAL;
    distance = make_binary(arena, OPERATOR_SUBTRACT, distance,
                           make_integer(arena, ulong_type, !reaches_limit));
    found->last = make_binary(arena, OPERATOR_DIVIDE, distance,
                              make_integer(arena, ulong_type, (uint64_t)(gain < 0 ? -gain : gain)));
    return true;
}

// ==== Conditions ====

// Whether every way on from the first block leads to the second in the same iteration.
static bool leads_to(const Loop *loop, const Block *from, const Block *to)
{
    BlockList reached = {0};
    LIST_PUSH(loop->data->arena, reached, (Block *)from);
    FOR_EACH (block, reached) {
        if (block->exit.kind == EXIT_RETURN || block->exit.kind == EXIT_SUSPEND ||
            reached.count > MAX_NODES)
            return false;
        for (unsigned i = 0; i < successor_count(block); i++) {
            Block *next = block->exit.targets[i];
            bool is_new = next != to && (block != loop->header || is_in_loop(loop, next));
            if (is_new && (next == loop->header || next->index > to->index))
                return false;
            FOR_EACH (other, reached)
                is_new &= other != next;
            if (is_new)
                LIST_PUSH(loop->data->arena, reached, next);
        }
    }
    return true;
}

Expression *find_condition(const Loop *loop, const Block *block)
{
    Arena *arena = loop->data->arena;
    const BlockFlow *flow = loop->data->flow;
    Expression *condition = make_integer(arena, int_type, 1);
    for (; block != loop->header && flow[block->index].dominator;
         block = flow[block->index].dominator) {
        const Block *dominator = flow[block->index].dominator;
        if (leads_to(loop, dominator, block))
            continue;
        const Exit *exit = &dominator->exit;
        Expression *test = exit->kind == EXIT_BRANCH && flow[block->index].predecessors.count == 1
                               ? find_invariant(loop, exit->value, exit_of(dominator))
                               : NULL;
        if (!test)
            return NULL;
        test = exit->targets[0] == block ? test : make_unary(arena, OPERATOR_NOT, test);
        condition = make_conjunction(arena, test, condition);
    }
    return condition;
}
