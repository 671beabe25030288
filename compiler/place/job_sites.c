#include "place/job_sites.h"

#include "ir/primitives.h"
#include "ir/token_ranges.h"

// `member` is the function itself, or was outlined from it.
static void add_sites(Arena *arena, JobSites *sites, const Function *function, Function *member)
{
    FOR_EACH (callee, member->callees)
        LIST_PUSH(arena, sites->callees, callee);
    if (member->kind == FUNCTION_LOOP)
        LIST_PUSH(arena, sites->loops, member);
    if (member->kind == FUNCTION_LOOP && member->offloads_calls) {
        LIST_PUSH(arena, sites->waits, member->tokens.first);
        sites->offloads = true;
    }
    FOR_EACH (step, member->host_steps) {
        if (step->kind == INSTRUCTION_SYNC && member == function)
            LIST_PUSH(arena, sites->waits, step->sync_tokens.last);
        if (step->spawn && step->spawn->is_offloaded) {
            map_set(arena, &sites->spawns, &step->spawn->syntax.closing, sizeof(size_t),
                    step->spawn);
            sites->offloads = true;
        }
    }
}

const JobSites *find_job_sites(const Program *program)
{
    JobSites *sites = NEW_ARRAY(program->arena, JobSites, program->functions.count);
    FOR_EACH (member, program->functions)
        for (const Function *function = member; function; function = function->parent)
            add_sites(program->arena, &sites[function->index], function, member);
    FOR_EACH (function, program->functions)
        sort_indices(&sites[function->index].waits);
    return sites;
}

bool waits_within(const JobSites *sites, TokenRange tokens)
{
    size_t low = 0, high = sites->waits.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sites->waits.items[middle] < tokens.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sites->waits.count && range_holds(tokens, sites->waits.items[low]);
}

const Spawn *offloaded_spawn(const JobSites *sites, const PassageCall *call)
{
    return map_find(&sites->spawns, &call->tokens.last, sizeof(size_t));
}

bool is_offloaded_loop(const JobSites *sites, const Passage *loop)
{
    FOR_EACH (function, sites->loops)
        if (range_holds(loop->tokens, function->tokens.first))
            return function->offloads_calls;
    return false;
}

static bool may_start_job(const Passage *passage)
{
    FOR_EACH (call, passage->calls)
        if (call.callee->effects & EFFECT_SPAWNS)
            return true;
    FOR_EACH (part, passage->parts)
        if (may_start_job(part))
            return true;
    return passage->kind == PASSAGE_PARALLEL_LOOP;
}

static void add_repeated_calls(Arena *arena, const Passage *passage, bool is_between,
                               FunctionList *callees)
{
    FOR_EACH (call, passage->calls)
        if (is_between)
            LIST_PUSH(arena, *callees, call.callee);
    is_between = is_between || (passage->kind == PASSAGE_LOOP && may_start_job(passage));
    FOR_EACH (part, passage->parts)
        add_repeated_calls(arena, part, is_between, callees);
}

void add_calls_between_jobs(const Program *program, FunctionList *callees)
{
    FOR_EACH (function, program->functions)
        if (function->file == 0 && function->passage)
            add_repeated_calls(program->arena, function->passage, false, callees);
}
