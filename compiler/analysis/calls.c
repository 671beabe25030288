#include "analysis/calls.h"

#include "ir/walk.h"

bool can_run_on_device(const Function *function)
{
    return !function->obstacle.reason && !function->obstacle.callee;
}

unsigned effects_of(const Instruction *instruction)
{
    if (instruction->primitive)
        return instruction->primitive->effects;
    return instruction->callee ? instruction->callee->effects : 0;
}

static void add_expression_effects(const Expression *expression, void *context)
{
    unsigned *effects = context;
    Type type = expression->type;
    if (type.kind == TYPE_FLOAT)
        *effects |= type.size == 8 ? EFFECT_USES_DOUBLES : EFFECT_USES_FLOATS;
    if (expression->kind == EXPRESSION_LOAD)
        *effects |= EFFECT_READS_MEMORY | (expression->is_volatile ? EFFECT_POLLS : 0);
    if (expression->kind == EXPRESSION_PRIMITIVE)
        *effects |= expression->primitive->effects;
    bool comes_from_bytes = expression->kind == EXPRESSION_LOAD ||
                            expression->kind == EXPRESSION_PART ||
                            expression->kind == EXPRESSION_CONVERT;
    if (type.kind == TYPE_POINTER && comes_from_bytes)
        *effects |= EFFECT_LOADS_POINTERS;
}

typedef struct {
    Function *caller;
    Location location;
} CallSite;

typedef LIST(CallSite) CallSites;

static void add_call(Arena *arena, CallSites *callers, Function *caller, Function *callee,
                     Location location)
{
    CallSites *sites = &callers[callee->index];
    if (sites->count && LIST_LAST(*sites).caller == caller)
        return;
    LIST_PUSH(arena, *sites, (CallSite){caller, location});
    LIST_PUSH(arena, caller->callees, callee);
}

static void scan_function(Program *program, Function *function, CallSites *callers)
{
    function->callees.count = 0;
    function->effects = function->spawns ? EFFECT_SPAWNS : 0;
    visit_function(function, add_expression_effects, &function->effects);
    InstructionList instructions = all_instructions(program->arena, function);
    FOR_EACH (instruction, instructions) {
        Function *callee = instruction->callee;
        if (instruction->target && instruction->target->kind == EXPRESSION_LOAD)
            function->effects |= EFFECT_WRITES_MEMORY;
        if (instruction->primitive)
            function->effects |= instruction->primitive->effects;
        // Wherever there are views, lowering will add calls that merge them.
        if (instruction->primitive == primitive(PRIMITIVE_GET_VIEWS))
            callee = program->merge_views;
        if (callee)
            add_call(program->arena, callers, function, callee, instruction->location);
    }
}

// Breadth first, so that each obstacle leads to its cause by the shortest chain of calls.
static void spread_to_callers(Program *program, const CallSites *callers)
{
    FunctionList blocked = {0}, changed = {0};
    FOR_EACH (function, program->functions) {
        LIST_PUSH(program->arena, changed, function);
        if (!can_run_on_device(function))
            LIST_PUSH(program->arena, blocked, function);
    }
    FOR_EACH (callee, blocked)
        FOR_EACH (site, callers[callee->index])
            if (can_run_on_device(site.caller)) {
                site.caller->obstacle = (Obstacle){.location = site.location, .callee = callee};
                LIST_PUSH(program->arena, blocked, site.caller);
            }
    FOR_EACH (callee, changed)
        FOR_EACH (site, callers[callee->index])
            if (callee->effects & ~site.caller->effects) {
                site.caller->effects |= callee->effects;
                LIST_PUSH(program->arena, changed, site.caller);
            }
}

// Tarjan's search for strongly connected components.
typedef struct {
    Arena *arena;
    size_t *order, *lowest; // By function index; an order of 0 means unvisited.
    size_t visited;
    FunctionList stack;
} Components;

static void find_cycles(Components *search, Function *function)
{
    size_t self = function->index, base = search->stack.count;
    search->order[self] = search->lowest[self] = ++search->visited;
    LIST_PUSH(search->arena, search->stack, function);
    function->is_recursive = false;
    FOR_EACH (callee, function->callees) {
        if (!search->order[callee->index])
            find_cycles(search, callee);
        if (search->lowest[callee->index] < search->lowest[self])
            search->lowest[self] = search->lowest[callee->index];
        function->is_recursive |= callee == function;
    }
    if (search->lowest[self] != search->order[self])
        return;
    for (size_t i = base; i < search->stack.count; i++) {
        search->stack.items[i]->is_recursive |= search->stack.count - base > 1;
        search->lowest[search->stack.items[i]->index] = SIZE_MAX;
    }
    search->stack.count = base;
}

void analyse_calls(Program *program)
{
    Arena *arena = program->arena;
    size_t count = program->functions.count;
    CallSites *callers = NEW_ARRAY(arena, CallSites, count);
    FOR_EACH (function, program->functions)
        scan_function(program, function, callers);
    spread_to_callers(program, callers);
    Components search = {.arena = arena,
                         .order = NEW_ARRAY(arena, size_t, count),
                         .lowest = NEW_ARRAY(arena, size_t, count)};
    FOR_EACH (function, program->functions)
        if (!search.order[function->index])
            find_cycles(&search, function);
}

bool *find_reachable(const Program *program, const FunctionList *roots)
{
    bool *reached = NEW_ARRAY(program->arena, bool, program->functions.count);
    FunctionList found = {0};
    FOR_EACH (root, *roots) {
        reached[root->index] = true;
        LIST_PUSH(program->arena, found, root);
    }
    FOR_EACH (function, found)
        FOR_EACH (callee, function->callees)
            if (!reached[callee->index]) {
                reached[callee->index] = true;
                LIST_PUSH(program->arena, found, callee);
            }
    return reached;
}
