#include "emit/explain.h"

#include "analysis/calls.h"
#include "check/restrictions.h"
#include "lower/passes.h"
#include "place/placement.h"
#include "target/loops/loop_kernel.h"
#include "target/tasks/passes.h"

#include <inttypes.h>
#include <string.h>

static void explain_place(FILE *out, const Function *function)
{
    if (function->file != 0) {
        fputs("runs on the device, in a copy for the tasks of another file\n", out);
    } else if (function->is_driver) {
        fprintf(out, "runs on the host, as a driver%s\n",
                function->is_on_device ? ", and on the device where it is one of several children"
                                       : "");
    } else if (function->is_on_device) {
        fputs("runs on the device\n", out);
    } else if (can_run_on_device(function)) {
        fputs("runs on the host, which only calls it\n", out);
    } else {
        Location location = function->location;
        const Function *cause = find_cause(function, &location);
        fprintf(out, "runs on the host: %s (line %u", cause->obstacle.reason, location.line);
        if (strcmp(location.file->path, function->location.file->path) != 0)
            fprintf(out, " of %s", location.file->path);
        fputs(")\n", out);
    }
}

static void explain_restrictions(FILE *out, const TaskShape *shape)
{
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        Verdict verdict = shape->verdicts[rule];
        fprintf(out, "  %s: ", rule_name(rule));
        if (verdict.is_consequence)
            fputs("not judged, since an earlier restriction is broken\n", out);
        else if (verdict.fault)
            fprintf(out, "broken at line %u: %s\n", verdict.location.line, verdict.fault);
        else if (rule == RULE_SPAWN_COUNT)
            fprintf(out, "kept (0 or %u)\n", shape->spawn_count);
        else
            fputs("kept\n", out);
    }
}

// A cilk_for's frames are those of the functions outlined from it.
static unsigned frame_bytes(const Program *program, const Function *function)
{
    unsigned words = largest_frame_words(function);
    FOR_EACH (other, program->functions)
        if (function->kind == FUNCTION_LOOP && other->parent == function &&
            largest_frame_words(other) > words)
            words = largest_frame_words(other);
    return 4 * words;
}

void explain_program(FILE *out, const Program *program)
{
    FOR_EACH (function, program->functions) {
        bool is_task = function->spawns || function->is_cilk || function->is_entry;
        if (!is_task || (function->file != 0 && !function->is_on_device) ||
            (function->kind != FUNCTION_SOURCE && function->kind != FUNCTION_LOOP))
            continue;
        Location location = function->location;
        fprintf(out, "%s:%u:%u: ", location.file->path, location.line, location.column);
        fprintf(out, function->kind == FUNCTION_LOOP ? "cilk_for " : "'%s' ", function->name);
        explain_place(out, function);
        if (function->shape)
            explain_restrictions(out, function->shape);
        if (function->is_coroutine)
            fprintf(out, "  frame: %u bytes\n", frame_bytes(program, function));
        if (program->runs_by_levels && function->is_entry)
            fprintf(out, "  frame: %" PRIu64 " bytes of arguments\n",
                    argument_offset(&function->parameters, function->parameters.count));
        if (has_loop_kernel(function))
            fprintf(out, "  loop kernel: over %u level%s of iterations\n",
                    function->loop_kernel->depth, function->loop_kernel->depth > 1 ? "s" : "");
        else if (function->loop_kernel)
            fprintf(out, "  loop kernel: none, since %s\n", function->loop_kernel->obstacle);
        if (function->is_join_free)
            fputs("  joins: none, since children add to a running total\n", out);
        if (function->warp_stack)
            fprintf(out, "  runs on warp stacks when the host starts it, with frames of %u bytes\n",
                    4 * function->warp_stack->frame_words);
    }
}
