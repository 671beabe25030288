// Follows pointers through variables, calls and results, without regard to order. One that comes
// out of memory or out of an integer may point anywhere.
#include "analysis/write_sets.h"

#include "analysis/calls.h"
#include "ir/walk.h"

#include <string.h>

// A larger set becomes unknown.
enum { MAX_OBJECTS = 64 };

typedef struct {
    const Program *program;
    Arena *arena;
    Function *function;
    InstructionList instructions;
    ObjectSet *pointees; // By variable.
    bool *has_changed;
} Tracker;

static const ObjectSet anything = {.is_unknown = true};

static void note_fact(const Tracker *tracker, bool *fact, bool holds)
{
    *tracker->has_changed |= holds && !*fact;
    *fact |= holds;
}

static void add_object(const Tracker *tracker, ObjectSet *set, Object *object)
{
    FOR_EACH (member, set->objects)
        if (member == object)
            return;
    if (set->objects.count == MAX_OBJECTS) {
        note_fact(tracker, &set->is_unknown, true);
        return;
    }
    LIST_PUSH(tracker->arena, set->objects, object);
    *tracker->has_changed = true;
}

static void merge(const Tracker *tracker, ObjectSet *set, const ObjectSet *more)
{
    *tracker->has_changed |= (more->parameters & ~set->parameters) != 0;
    set->parameters |= more->parameters;
    note_fact(tracker, &set->is_unknown, more->is_unknown);
    FOR_EACH (object, more->objects)
        add_object(tracker, set, object);
}

static void add_pointees(const Tracker *tracker, ObjectSet *set, const Expression *pointer)
{
    switch (pointer->type.kind == TYPE_POINTER ? pointer->kind : EXPRESSION_LOAD) {
    case EXPRESSION_UNDEFINED:
    case EXPRESSION_ADDRESS:
        break;
    case EXPRESSION_INTEGER:
        note_fact(tracker, &set->is_unknown, pointer->integer != 0);
        break;
    case EXPRESSION_OBJECT:
        add_object(tracker, set, pointer->object);
        break;
    case EXPRESSION_VARIABLE:
        merge(tracker, set, &tracker->pointees[pointer->variable->index]);
        break;
    case EXPRESSION_BINARY:
        add_pointees(tracker, set, pointer->operands[0]);
        break;
    case EXPRESSION_SELECT:
        add_pointees(tracker, set, pointer->operands[1]);
        add_pointees(tracker, set, pointer->operands[2]);
        break;
    default:
        merge(tracker, set, &anything);
    }
}

// Adds a set of the callee's, in the caller's terms.
static void add_translated(const Tracker *tracker, ObjectSet *set, ObjectSet callees,
                           const ExpressionList *arguments)
{
    FOR_EACH (argument, *arguments)
        if (argument_index < MAX_TRACKED_PARAMETERS && callees.parameters >> argument_index & 1)
            add_pointees(tracker, set, argument);
    callees.parameters = 0;
    merge(tracker, set, &callees);
}

static bool is_library_function(const Function *function, const char *name)
{
    return function->kind == FUNCTION_LIBRARY && strcmp(function->name, name) == 0;
}

// A view stands for its reducer, into which the callback that is among the arguments merges it.
static WriteSet view_write_set(const Tracker *tracker, const Instruction *call)
{
    WriteSet write_set = {.written.parameters = 1, .returned.parameters = 1};
    const Expression *callback = call->arguments.count > 1 ? call->arguments.items[1] : NULL;
    if (!callback)
        return write_set;
    write_set.written.is_unknown = callback->kind != EXPRESSION_OBJECT;
    FOR_EACH (function, tracker->program->functions) {
        if (callback->kind != EXPRESSION_OBJECT || !function->write_set ||
            strcmp(function->name, callback->object->name) != 0)
            continue;
        const ObjectSet *written = &function->write_set->written;
        write_set.written.is_unknown |= written->is_unknown || written->objects.count;
        write_set.has_other_effects |= function->write_set->has_other_effects;
    }
    return write_set;
}

static WriteSet callee_write_set(const Tracker *tracker, const Instruction *call)
{
    static const char *const view_functions[] = {"__clunk_find_view", "__clunk_add_view",
                                                 "__clunk_declare_reducer",
                                                 "__clunk_forget_reducer"};
    for (size_t i = 0; i < COUNT_OF(view_functions); i++)
        if (is_library_function(call->callee, view_functions[i]))
            return view_write_set(tracker, call);
    if (is_library_function(call->callee, "__clunk_c___assert_fail") ||
        is_library_function(call->callee, "__clunk_c_abort"))
        return (WriteSet){0};
    return *call->callee->write_set;
}

static void track_call(const Tracker *tracker, const Instruction *call, ObjectSet *result)
{
    WriteSet *own = tracker->function->write_set, callees = callee_write_set(tracker, call);
    ExpressionList arguments = callee_arguments(call);
    add_translated(tracker, &own->written, callees.written, &arguments);
    if (result)
        add_translated(tracker, result, callees.returned, &arguments);
    note_fact(tracker, &own->has_other_effects, callees.has_other_effects);
}

static void track_primitive(const Tracker *tracker, const Instruction *call, ObjectSet *result)
{
    WriteSet *own = tracker->function->write_set;
    const Primitive *action = call->primitive;
    bool yields_local = action == primitive(PRIMITIVE_RESERVE) || takes_scratch(action);
    if (result && !yields_local)
        merge(tracker, result, &anything);
    if (action->effects & EFFECT_WRITES_MEMORY)
        add_pointees(tracker, &own->written, call->arguments.items[0]);
    note_fact(tracker, &own->has_other_effects,
              action->effects & (EFFECT_REQUESTS | EFFECT_ALLOCATES | EFFECT_LOCKS) ||
                  action == primitive(PRIMITIVE_UNKNOWN_FUNCTION));
}

static void track_instruction(const Tracker *tracker, const Instruction *instruction)
{
    const Expression *target = instruction->target;
    const Variable *variable =
        instruction->spawn ? instruction->spawn->result : target_variable(instruction);
    ObjectSet *result = variable && variable->type.kind == TYPE_POINTER
                            ? &tracker->pointees[variable->index]
                            : NULL;
    if (targets_memory(instruction))
        add_pointees(tracker, &tracker->function->write_set->written, target->operands[0]);
    if (instruction->callee) {
        track_call(tracker, instruction, result);
    } else if (instruction->primitive) {
        track_primitive(tracker, instruction, result);
    } else if (result) {
        add_pointees(tracker, result, instruction->arguments.items[0]);
    }
}

static void track_function(const Tracker *tracker)
{
    FOR_EACH (instruction, tracker->instructions)
        track_instruction(tracker, instruction);
    FOR_EACH (block, tracker->function->blocks)
        if (block->exit.kind == EXIT_RETURN && block->exit.value)
            add_pointees(tracker, &tracker->function->write_set->returned, block->exit.value);
}

static Tracker start_tracking(Program *program, Function *function, bool *has_changed)
{
    Arena *arena = program->arena;
    ObjectSet *pointees = NEW_ARRAY(arena, ObjectSet, function->variables.count);
    const bool *escapes = find_escaping_variables(arena, function);
    FOR_EACH (variable, function->variables)
        pointees[variable->index].is_unknown = escapes[variable->index];
    FOR_EACH (parameter, function->parameters) {
        if (parameter_index < MAX_TRACKED_PARAMETERS)
            pointees[parameter->index].parameters = UINT64_C(1) << parameter_index;
        else
            pointees[parameter->index].is_unknown = true;
    }
    return (Tracker){program,  arena,      function, all_instructions(arena, function),
                     pointees, has_changed};
}

bool has_side_effects(const WriteSet *write_set)
{
    const ObjectSet *written = &write_set->written;
    return write_set->has_other_effects || written->is_unknown || written->parameters ||
           written->objects.count;
}

void find_some_write_sets(Program *program, const bool *is_wanted)
{
    bool has_changed = true;
    LIST(Tracker) trackers = {0};
    // In this order, only recursion takes more than a round or two.
    Graph calls = make_call_graph(program);
    Nodes callees_first = successors_first(&calls);
    FOR_EACH (index, callees_first) {
        Function *function = program->functions.items[index];
        function->write_set = NULL;
        if (!is_wanted[index])
            continue;
        function->write_set = NEW(program->arena, WriteSet);
        LIST_PUSH(program->arena, trackers, start_tracking(program, function, &has_changed));
    }
    while (has_changed) {
        has_changed = false;
        FOR_EACH (tracker, trackers)
            track_function(&tracker);
    }
}

void find_write_sets(Program *program)
{
    bool *is_on_device = NEW_ARRAY(program->arena, bool, program->functions.count);
    FOR_EACH (function, program->functions)
        is_on_device[function->index] = function->is_on_device;
    find_some_write_sets(program, is_on_device);
}
