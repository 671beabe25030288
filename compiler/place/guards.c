// Data may be resident from a passage with a job to the next guard that writes back, or to the end
// of the outermost function that has guards. So every passage of such a function must be quiet,
// which is to touch no memory but the stack and small variables, or else have a guard. A function
// without jobs has no guards, and its callers answer for it.
#include "place/guards.h"

#include "place/conduct.h"
#include "support/graph.h"

// Works through one function in the order of its text.
typedef struct {
    Observer observer;
    GuardFits *fits;
    void *context;
    const Function *function;
    bool is_written_back; // Surely nothing is resident here.
    Guards result;
} Planner;

static bool same_offset(Offset a, Offset b)
{
    return a.factor == b.factor && a.constant == b.constant &&
           (!a.factor || a.variable.declaration == b.variable.declaration);
}

static Guard guard_for(Arena *arena, const Passage *passage, const Conduct *conduct)
{
    Guard guard = {.passage = passage, .allows_residents = conduct->has_job};
    FOR_EACH (touch, conduct->touches) {
        if (conduct->touches_after_job || !is_foreseeable(conduct, passage, touch))
            return (Guard){.passage = passage, .writes_back = true};
        bool is_new = true;
        FOR_EACH (other, guard.touches)
            is_new &= other.variable.declaration != touch.variable.declaration ||
                      other.kind != touch.kind || !same_offset(other.start, touch.start) ||
                      !same_offset(other.end, touch.end);
        if (is_new)
            LIST_PUSH(arena, guard.touches, touch);
    }
    return guard;
}

// Returns false if the passage needs a guard and has no room for one.
static bool add_guard(Planner *planner, const Passage *passage, const Conduct *conduct)
{
    Guard guard = guard_for(planner->observer.arena, passage, conduct);
    bool is_needed =
        guard.allows_residents || (!planner->is_written_back && conduct->touches.count);
    if (!is_needed)
        return true;
    if (!planner->fits(passage, planner->context))
        return false;
    guard.function = planner->function;
    LIST_PUSH(planner->observer.arena, planner->result.guards, guard);
    planner->is_written_back = guard.writes_back;
    return true;
}

static bool guard_passage(Planner *planner, const Passage *passage);

// Guards the passage's own expression, and each part by itself. If it fails, it changes nothing.
static bool guard_parts(Planner *planner, const Passage *passage)
{
    Planner before = *planner;
    Conduct own = own_conduct(&planner->observer, planner->function, passage);
    // Only the parts of a block surely run one after another, and then only up to a label.
    bool is_straight = passage->kind == PASSAGE_BLOCK;
    planner->is_written_back &= !passage->has_label;
    bool is_guarded = add_guard(planner, passage, &own);
    FOR_EACH (part, passage->parts) {
        planner->is_written_back &= is_straight;
        is_guarded = is_guarded && guard_passage(planner, part);
    }
    planner->is_written_back &= is_straight;
    if (!is_guarded)
        *planner = before;
    return is_guarded;
}

// Guards go as far in as they can, where they may never run; but not into a loop without jobs,
// which they would slow down. A jump to a label would pass over a guard before the whole.
static bool guard_passage(Planner *planner, const Passage *passage)
{
    Conduct whole = whole_conduct(&planner->observer, planner->function, passage);
    bool is_one_piece = !whole.has_job && !whole.has_label &&
                        (planner->is_written_back || passage->kind == PASSAGE_LOOP);
    if (passage->parts.count && !is_one_piece && guard_parts(planner, passage))
        return true;
    return !whole.has_label && add_guard(planner, passage, &whole);
}

// For each function by index, whether it can take guards and leads to a job by way of others that
// can.
static const bool *find_guarded_functions(const Program *program, const JobSites *sites,
                                          GuardFits *fits, void *context)
{
    bool *is_guarded = NEW_ARRAY(program->arena, bool, program->functions.count);
    Graph calls = make_graph(program->arena, program->functions.count);
    FOR_EACH (function, program->functions) {
        size_t index = function->index;
        if (!function->passage || !function->runs_on_host || !fits(function->passage, context))
            continue;
        is_guarded[index] = sites[index].offloads;
        FOR_EACH (callee, sites[index].callees) {
            is_guarded[index] |= callee->offloads_calls;
            add_edge(&calls, index, callee->index);
        }
    }
    spread_backwards(&calls, is_guarded);
    return is_guarded;
}

Guards place_guards(const Program *program, GuardFits *fits, void *context)
{
    const JobSites *sites = find_job_sites(program);
    const bool *is_guarded = find_guarded_functions(program, sites, fits, context);
    Planner planner = {
        .observer = start_observing(program, sites, is_guarded), .fits = fits, .context = context};
    FOR_EACH (function, program->functions) {
        if (!is_guarded[function->index])
            continue;
        LIST_PUSH(program->arena, planner.result.functions, function);
        planner.function = function;
        planner.is_written_back = false;
        if (!guard_parts(&planner, function->passage))
            LIST_PUSH(
                program->arena, planner.result.guards,
                (Guard){.function = function, .passage = function->passage, .writes_back = true});
    }
    return planner.result;
}
