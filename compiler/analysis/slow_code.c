#include "analysis/slow_code.h"

#include "analysis/calls.h"
#include "analysis/outstanding.h"

#include <inttypes.h>

// A GPU runs tens of thousands of tasks at once, so this much for each is already hundreds of
// megabytes for each level of a recursion.
enum { LARGE_FRAME_BYTES = 8192 };

static void check_frame(const Function *function, Diagnostics *diagnostics)
{
    uint64_t bytes = 0;
    const Variable *largest = NULL;
    FOR_EACH (variable, function->variables) {
        if (!variable->name)
            continue;
        bytes += variable->type.size;
        if (!largest || variable->type.size > largest->type.size)
            largest = variable;
    }
    if (largest && bytes > LARGE_FRAME_BYTES)
        report_warning(diagnostics, WARNING_LARGE_FRAME, function->location,
                       "each running task keeps %" PRIu64 " bytes of variables here, %" PRIu64
                       " of them in '%s', so few tasks fit on a device at once",
                       bytes, largest->type.size, largest->name);
}

static bool works_beside_a_child(Arena *arena, const Function *function)
{
    SpawnExtents extents = find_spawn_extents(arena, function);
    FOR_EACH (extent, extents)
        if (!extent.is_last)
            return true;
    return function->kind == FUNCTION_LOOP;
}

void warn_of_slow_code(const Program *program, Diagnostics *diagnostics)
{
    const bool *is_parallel = find_leading_to(program, works_beside_a_child);
    FOR_EACH (function, program->functions) {
        if (!function->is_on_device || function->file != 0 || function->kind == FUNCTION_LIBRARY)
            continue;
        check_frame(function, diagnostics);
        if (function->kind == FUNCTION_SOURCE && function->offloads_calls &&
            function->is_recursive && !is_parallel[function->index])
            report_warning(
                diagnostics, WARNING_SERIAL_SPAWNS, function->location,
                "'%s' syncs right after each spawn, so a call of it runs on a single work-item",
                function->name);
    }
}
