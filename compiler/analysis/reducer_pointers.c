#include "analysis/reducer_pointers.h"

#include "analysis/calls.h"

static bool is_indirect_finder(Arena *arena, const Function *function)
{
    (void)arena;
    return function->monoid.is_indirect;
}

bool may_point_at_reducers(const Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->monoid.is_indirect && function->is_on_device)
            return true;
    return false;
}

static void obstruct(Function *function, const char *reason, Location location)
{
    if (can_run_on_device(function))
        function->obstacle = (Obstacle){.reason = reason, .location = location};
}

// Unlike the threads, a device knows neither which strand has allocated a block, nor that what a
// callback is given are views already.
void check_reducer_pointers(Program *program)
{
    if (!program->merge_views)
        return;
    analyse_calls(program);
    const bool *follows_pointer = find_leading_to(program, is_indirect_finder);
    FOR_EACH (function, program->functions) {
        if (!follows_pointer[function->index])
            continue;
        if (function->serves_reducer)
            obstruct(function,
                     "on a device, a reducer's callback cannot use a pointer to a reducer",
                     function->location);
        if (program->converts_reducer_pointers && function->effects & EFFECT_ALLOCATES &&
            function->kind != FUNCTION_LIBRARY)
            obstruct(function,
                     "this uses the heap, and a pointer to a reducer that a conversion may have "
                     "led there",
                     function->location);
    }
    analyse_calls(program);
}
