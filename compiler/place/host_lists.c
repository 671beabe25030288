#include "place/host_lists.h"

#include "analysis/calls.h"

void check_for_host_lists(Program *program)
{
    bool *borrows = NEW_ARRAY(program->arena, bool, program->functions.count);
    Graph graph = make_graph(program->arena, program->functions.count);
    FOR_EACH (function, program->functions) {
        borrows[function->index] = function->borrows_va_list;
        FOR_EACH (callee, function->callees)
            if (!function->is_variadic)
                add_edge(&graph, function->index, callee->index);
    }
    spread_backwards(&graph, borrows);
    bool has_found = false;
    FOR_EACH (function, program->functions) {
        function->borrows_va_list = borrows[function->index];
        if (function->borrows_va_list && function->spawns && can_run_on_device(function)) {
            has_found = true;
            function->obstacle =
                (Obstacle){.reason = "a device cannot read a va_list that the host has started",
                           .location = function->location};
        }
    }
    if (has_found)
        analyse_calls(program);
}
