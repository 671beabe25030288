#include "place/loop_headers.h"

#include "analysis/calls.h"
#include "analysis/write_sets.h"

void check_loop_headers(Program *program)
{
    FunctionList callees = {0};
    FOR_EACH (loop, program->functions)
        FOR_EACH (callee, loop->header_callees)
            if (can_run_on_device(loop))
                LIST_PUSH(program->arena, callees, callee);
    if (callees.count == 0)
        return;
    find_some_write_sets(program, find_reachable(program, &callees));
    FOR_EACH (loop, program->functions)
        FOR_EACH (callee, loop->header_callees)
            if (can_run_on_device(loop) && !callee->monoid.reduce &&
                has_side_effects(callee->write_set))
                loop->obstacle = (Obstacle){
                    .reason = "the limit or stride of this cilk_for calls a function that may "
                              "have a side effect",
                    .location = loop->location};
    analyse_calls(program);
}
