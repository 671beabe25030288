// A hold lasts from a passage with a job to the next guard that settles, or to the end of the
// outermost function that holds. So every passage of such a function must be quiet, which is to
// touch no memory but the stack and small variables, or else have a guard. A function without jobs
// has no guards, and its callers answer for it.
#include "analysis/guards.h"

#include "support/map.h"

#include <stdlib.h>

typedef struct {
    enum { UNSEEN, IN_PROGRESS, KNOWN } state;
    bool is_guarded;
    // Of a function that is not: it touches what these parameters point into, or else anything.
    uint64_t parameters;
    bool is_unknown;
    // These take in the statements that were outlined from it:
    FunctionList members; // Itself too.
    LIST(size_t) steps;   // A token of each offloaded cilk_for and of its own syncs, in order.
    Map spawns;           // The offloaded ones, by their closing parenthesis.
} Callee;

typedef struct {
    const Program *program;
    Arena *arena;
    GuardFits *fits;
    void *context;
    Callee *callees; // By function.
    const Function *function;
    Guards result;
} Planner;

// What a passage does, alone or with its parts.
typedef struct {
    Referents touches;
    LIST(size_t) assigned;
    bool stores_pointers, ends_by_storing_pointer, has_label;
    bool has_job;
    bool touches_after_job;
} Conduct;

static bool contains(TokenRange range, size_t token)
{
    return range.first <= token && token <= range.last;
}

static int compare_tokens(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static void add_member(Planner *planner, const Function *function, Function *member)
{
    Callee *callee = &planner->callees[function->index];
    LIST_PUSH(planner->arena, callee->members, member);
    if (member->kind == FUNCTION_LOOP && member->offloads_calls)
        LIST_PUSH(planner->arena, callee->steps, member->tokens.first);
    FOR_EACH (step, member->host_steps) {
        if (step->kind == INSTRUCTION_SYNC && member == function)
            LIST_PUSH(planner->arena, callee->steps, step->sync_tokens.last);
        if (step->spawn && step->spawn->is_offloaded)
            map_set(planner->arena, &callee->spawns, &step->spawn->syntax.closing, sizeof(size_t),
                    step->spawn);
    }
}

static void index_functions(Planner *planner)
{
    FOR_EACH (member, planner->program->functions)
        for (const Function *function = member; function; function = function->parent)
            add_member(planner, function, member);
    FOR_EACH (function, planner->program->functions) {
        Callee *callee = &planner->callees[function->index];
        if (callee->steps.count)
            qsort(callee->steps.items, callee->steps.count, sizeof(size_t), compare_tokens);
    }
}

// A spawn is found as the call that it is.
static bool has_sync_or_loop(const Planner *planner, const Function *function, TokenRange tokens)
{
    const Callee *callee = &planner->callees[function->index];
    size_t low = 0, high = callee->steps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (callee->steps.items[middle] < tokens.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < callee->steps.count && contains(tokens, callee->steps.items[low]);
}

static const Spawn *offloaded_spawn(const Planner *planner, const Function *function,
                                    const PassageCall *call)
{
    return map_find(&planner->callees[function->index].spawns, &call->tokens.last, sizeof(size_t));
}

static bool is_offloaded_loop(const Planner *planner, const Function *function,
                              const Passage *passage)
{
    FOR_EACH (inner, planner->callees[function->index].members)
        if (inner->kind == FUNCTION_LOOP && contains(passage->tokens, inner->tokens.first))
            return inner->offloads_calls;
    return false;
}

static void add_touch(const Planner *planner, Conduct *conduct, Referent referent, size_t token)
{
    referent.token = token;
    if (referent.kind != REFERENT_NEAR)
        LIST_PUSH(planner->arena, conduct->touches, referent);
}

static const Referent unknown = {.kind = REFERENT_UNKNOWN};

static const Callee *describe_callee(Planner *planner, const Function *function);

static void add_helper_call(Planner *planner, Conduct *conduct, const PassageCall *call)
{
    const Callee *callee = describe_callee(planner, call->callee);
    if (callee->is_unknown || call->arguments.count < call->callee->parameters.count)
        add_touch(planner, conduct, unknown, call->tokens.last);
    FOR_EACH (argument, call->arguments)
        if (argument_index < 64 && callee->parameters >> argument_index & 1)
            add_touch(planner, conduct, argument, call->tokens.last);
}

static TokenRange overlap(TokenRange first, TokenRange second)
{
    return (TokenRange){first.first > second.first ? first.first : second.first,
                        first.last < second.last ? first.last : second.last};
}

// Only a call's arguments are surely evaluated before it. The runtime itself guards the target of a
// deferred spawn.
static void add_calls(Planner *planner, const Function *function, const Passage *passage,
                      Conduct *conduct)
{
    TokenRange before_jobs = {0, SIZE_MAX}, before_calls = before_jobs;
    size_t first_touch = conduct->touches.count;
    FOR_EACH (touch, passage->touches)
        add_touch(planner, conduct, touch, touch.token);
    FOR_EACH (call, passage->calls) {
        const Spawn *spawn = offloaded_spawn(planner, function, &call);
        TokenRange before = {spawn && spawn->is_deferred ? 0 : call.tokens.first, call.tokens.last};
        before_calls = overlap(before_calls, before);
        if (spawn || call.callee->offloads_calls ||
            planner->callees[call.callee->index].is_guarded) {
            conduct->has_job = true;
            before_jobs = overlap(before_jobs, before);
        } else {
            add_helper_call(planner, conduct, &call);
        }
    }
    for (size_t i = first_touch; i < conduct->touches.count; i++) {
        size_t token = conduct->touches.items[i].token;
        conduct->touches_after_job |= passage->has_statements || !contains(before_jobs, token);
        conduct->stores_pointers |= !contains(before_calls, token);
    }
}

static void add_conduct(Planner *planner, const Function *function, const Passage *passage,
                        bool with_parts, Conduct *conduct)
{
    if (passage->kind == PASSAGE_PARALLEL_LOOP && !is_offloaded_loop(planner, function, passage))
        add_touch(planner, conduct, unknown, passage->tokens.first);
    add_calls(planner, function, passage, conduct);
    FOR_EACH (declaration, passage->assigned)
        LIST_PUSH(planner->arena, conduct->assigned, declaration);
    conduct->has_label |= passage->has_label;
    conduct->stores_pointers |= passage->stores_pointers;
    conduct->ends_by_storing_pointer |= passage->ends_by_storing_pointer || passage->calls.count;
    for (size_t i = 0; with_parts && i < passage->parts.count; i++)
        add_conduct(planner, function, passage->parts.items[i], true, conduct);
}

static Conduct conduct_of(Planner *planner, const Function *function, const Passage *passage,
                          bool with_parts)
{
    Conduct conduct = {0};
    add_conduct(planner, function, passage, with_parts, &conduct);
    bool is_whole = with_parts || passage->parts.count == 0 || passage->has_statements;
    bool has_step = is_whole && has_sync_or_loop(planner, function, passage->tokens);
    conduct.has_job |= has_step;
    // The end of one part comes before the accesses of the next.
    bool is_sequence = passage->has_statements || (with_parts && passage->parts.count > 0);
    conduct.stores_pointers |= is_sequence && conduct.ends_by_storing_pointer;
    conduct.touches_after_job |= has_step || is_sequence;
    conduct.touches_after_job &= conduct.has_job && conduct.touches.count > 0;
    return conduct;
}

// Whether the name means the same object at the start of the passage.
static bool is_foreseeable(const Conduct *conduct, const Passage *passage, Referent touch)
{
    if (touch.kind == REFERENT_UNKNOWN || contains(passage->tokens, touch.declaration))
        return false;
    if (touch.kind == REFERENT_VARIABLE)
        return true;
    FOR_EACH (declaration, conduct->assigned)
        if (declaration == touch.declaration)
            return false;
    return !(touch.is_exposed && conduct->stores_pointers);
}

static const Callee *describe_callee(Planner *planner, const Function *function)
{
    static const Callee opaque = {.is_unknown = true};
    Callee *callee = &planner->callees[function->index];
    if (!function->passage || callee->state == IN_PROGRESS)
        return &opaque;
    if (callee->state == KNOWN)
        return callee;
    callee->state = IN_PROGRESS;
    Conduct conduct = conduct_of(planner, function, function->passage, true);
    callee->is_unknown = conduct.has_job;
    FOR_EACH (touch, conduct.touches) {
        if (touch.kind == REFERENT_POINTEE && touch.parameter >= 0 && touch.parameter < 64 &&
            is_foreseeable(&conduct, function->passage, touch))
            callee->parameters |= UINT64_C(1) << touch.parameter;
        else
            callee->is_unknown = true;
    }
    callee->state = KNOWN;
    return callee;
}

static Guard guard_for(const Planner *planner, const Passage *passage, const Conduct *conduct)
{
    Guard guard = {.passage = passage, .holds = conduct->has_job};
    FOR_EACH (touch, conduct->touches) {
        if (conduct->touches_after_job || !is_foreseeable(conduct, passage, touch))
            return (Guard){.passage = passage, .settles = true};
        bool is_new = true;
        FOR_EACH (other, guard.touches)
            is_new &= other.declaration != touch.declaration || other.kind != touch.kind;
        if (is_new)
            LIST_PUSH(planner->arena, guard.touches, touch);
    }
    return guard;
}

// `is_settled` says whether the hold has surely ended, before the passage and then after it.
static bool add_guard(Planner *planner, Guard guard, bool *is_settled)
{
    if (!guard.holds && (*is_settled || !(guard.settles || guard.touches.count)))
        return true;
    if (!planner->fits(guard.passage, planner->context))
        return false;
    LIST_PUSH(planner->arena, planner->result.guards, guard);
    *is_settled = guard.settles;
    return true;
}

static bool guard_passage(Planner *planner, const Passage *passage, bool *is_settled);

static bool guard_parts(Planner *planner, const Passage *passage, bool *is_settled)
{
    Conduct own = conduct_of(planner, planner->function, passage, false);
    *is_settled &= !passage->has_label;
    if (!add_guard(planner, guard_for(planner, passage, &own), is_settled))
        return false;
    FOR_EACH (part, passage->parts) {
        *is_settled &= passage->kind == PASSAGE_BLOCK;
        if (!guard_passage(planner, part, is_settled))
            return false;
    }
    *is_settled &= passage->kind == PASSAGE_BLOCK;
    return true;
}

// Guards go as far in as they can, where they may never run; but not into a loop without jobs,
// which they would slow down.
static bool guard_passage(Planner *planner, const Passage *passage, bool *is_settled)
{
    Conduct whole = conduct_of(planner, planner->function, passage, true);
    bool is_one_piece =
        !whole.has_job && !whole.has_label && (*is_settled || passage->kind == PASSAGE_LOOP);
    size_t guard_count = planner->result.guards.count;
    bool was_settled = *is_settled;
    if (passage->parts.count && !is_one_piece && guard_parts(planner, passage, is_settled))
        return true;
    planner->result.guards.count = guard_count;
    *is_settled = was_settled;
    return !whole.has_label && add_guard(planner, guard_for(planner, passage, &whole), is_settled);
}

static bool reaches_job(Planner *planner, const Function *function)
{
    FOR_EACH (inner, planner->callees[function->index].members) {
        if (inner->offloads_calls)
            return true;
        FOR_EACH (step, inner->host_steps)
            if (step->spawn && step->spawn->is_offloaded)
                return true;
        FOR_EACH (callee, inner->callees)
            if (callee->offloads_calls || planner->callees[callee->index].is_guarded)
                return true;
    }
    return false;
}

static void find_guarded_functions(Planner *planner)
{
    for (size_t known = SIZE_MAX; known != planner->result.functions.count;) {
        known = planner->result.functions.count;
        FOR_EACH (function, planner->program->functions) {
            Callee *callee = &planner->callees[function->index];
            if (callee->is_guarded || !function->passage || !function->runs_on_host ||
                !reaches_job(planner, function) ||
                !planner->fits(function->passage, planner->context))
                continue;
            callee->is_guarded = true;
            LIST_PUSH(planner->arena, planner->result.functions, function);
        }
    }
}

Guards place_guards(const Program *program, GuardFits *fits, void *context)
{
    Planner planner = {program, program->arena, fits, context,
                       .callees = NEW_ARRAY(program->arena, Callee, program->functions.count)};
    index_functions(&planner);
    find_guarded_functions(&planner);
    FOR_EACH (function, planner.result.functions) {
        planner.function = function;
        size_t guard_count = planner.result.guards.count;
        bool is_settled = false;
        if (guard_parts(&planner, function->passage, &is_settled))
            continue;
        planner.result.guards.count = guard_count;
        LIST_PUSH(planner.arena, planner.result.guards,
                  (Guard){.passage = function->passage, .settles = true});
    }
    return planner.result;
}
