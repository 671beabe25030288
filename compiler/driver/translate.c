#include "driver/translate.h"

#include "analysis/outstanding.h"
#include "analysis/write_sets.h"
#include "check/level_limits.h"
#include "check/restrictions.h"
#include "check/slow_code.h"
#include "emit/explain.h"
#include "emit/kernel.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "lower/passes.h"
#include "opt/passes.h"
#include "place/forks.h"
#include "place/placement.h"
#include "place/resumption.h"
#include "place/traits.h"
#include "target/levels/levels.h"
#include "target/loops/loop_kernel.h"
#include "target/tasks/passes.h"

#include <string.h>

static void prune_all_syncs(Program *program)
{
    FOR_EACH (function, program->functions)
        prune_syncs(program->arena, function);
}

typedef struct {
    const char *name;
    void (*run)(Program *program);
} Pass;

static const Pass analysis_passes[] = {
    {"lift", NULL},
    {"plan-forks", plan_forks},
    {"prune-syncs", prune_all_syncs},
    {"place", place_functions},
    {"find-traits", find_traits},
    {"resume-loops", make_loops_resumable},
    {"find-write-sets", find_write_sets},
};

static const Pass lowering_passes[] = {
    {"make-loop-kernels", make_loop_kernels},
    {"lower-parallel-loops", lower_parallel_loops},
    {"keep-totals", keep_totals},
    // Inlining hides an array's memset, but may reveal the loop that sums it.
    {"prepare-reductions", prepare_reductions},
    {"gather-arrays", gather_result_arrays},
    {"inline-helpers", inline_helpers},
    {"prepare-inlined-reductions", prepare_reductions},
    {"gather-inlined-arrays", gather_result_arrays},
    {"add-roots", add_roots},
    // Before any pass moves the syncs, whose places in the source it needs.
    {"sync-loop-locals", sync_loop_locals},
    {"call-last-spawns", call_last_spawns},
    {"order-updates", order_updates},
    {"accumulate", accumulate_results},
    {"add-safepoints", add_safepoints},
    {"make-warp-stacks", make_warp_stacks},
    {"loop-tail-calls", loop_tail_calls},
    {"thread-views", thread_views},
    {"test-base-cases", test_base_cases},
    {"poll-spawn-loops", poll_spawn_loops},
    {"add-pauses", add_pauses},
    {"find-coroutines", find_coroutines},
    {"make-preemptible-form", make_preemptible_form},
    {"add-deadline-checks", add_deadline_checks},
    {"move-escaping-variables", move_escaping_variables},
    {"make-suspensions", make_suspensions},
    {"lay-out-frames", lay_out_frames},
    {"number-objects", number_objects},
    {"translate-accesses", translate_accesses},
};

static const Pass level_passes[] = {
    {"cut-tasks", cut_tasks_at_sync},
    {"move-escaping-variables", move_escaping_variables},
    {"number-objects", number_objects},
    {"translate-accesses", translate_accesses},
};

typedef struct {
    Program *program;
    Diagnostics *diagnostics;
    const TranslationRequest *request;
} Pipeline;

static bool verify_program(const Pipeline *pipeline, const Program *program, const Pass *pass)
{
    FOR_EACH (function, program->functions) {
        const char *fault =
            function->is_on_device ? verify_function(program->arena, function) : NULL;
        if (fault) {
            report_error(pipeline->diagnostics, function->location,
                         "internal error: after the pass '%s', '%s' has %s", pass->name,
                         function->name, fault);
            return false;
        }
    }
    return true;
}

// Two passes leave the program as it is, and make another form of it.
static const Program *program_made_by(const Pass *pass, const Program *program)
{
    const Program *form = pass->run == make_loop_kernels       ? program->loop_kernels
                          : pass->run == make_preemptible_form ? program->preemptible
                                                               : NULL;
    return form ? form : program;
}

static bool run_passes(const Pipeline *pipeline, const Pass *passes, size_t count)
{
    const char *dump_after = pipeline->request->dump_after;
    for (const Pass *pass = passes; pass < passes + count; pass++) {
        if (pass->run)
            pass->run(pipeline->program);
        const Program *made = program_made_by(pass, pipeline->program);
        FOR_EACH (function, made->functions)
            if (dump_after && strcmp(dump_after, pass->name) == 0 && function->blocks.count &&
                (passes == analysis_passes || function->is_on_device))
                print_function(stdout, function);
        if (!verify_program(pipeline, made, pass))
            return false;
    }
    return true;
}

static const char *append_names(Arena *arena, const char *names, const Pass *passes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        names = arena_format(arena, "%s %s", names, passes[i].name);
    return names;
}

static bool check_pass_name(Arena *arena, Diagnostics *diagnostics,
                            const TranslationRequest *request)
{
    const char *name = request->dump_after;
    const char *names = append_names(arena, "", analysis_passes, COUNT_OF(analysis_passes));
    names = request->schedule == SCHEDULE_LEVELS
                ? append_names(arena, names, level_passes, COUNT_OF(level_passes))
                : append_names(arena, names, lowering_passes, COUNT_OF(lowering_passes));
    if (!name || strstr(arena_format(arena, "%s ", names), arena_format(arena, " %s ", name)))
        return true;
    report_error(diagnostics, (Location){0}, "there is no pass '%s'; the passes are:%s", name,
                 names);
    return false;
}

static bool has_entry(const Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_entry)
            return true;
    return false;
}

static bool analyse(const Pipeline *pipeline)
{
    const TranslationRequest *request = pipeline->request;
    unsigned earlier_errors = pipeline->diagnostics->error_count;
    pipeline->program->runs_by_levels = request->schedule == SCHEDULE_LEVELS && !request->serial;
    pipeline->program->may_approximate = request->may_approximate;
    pipeline->program->is_profiled = request->is_profiled;
    if (!run_passes(pipeline, analysis_passes, COUNT_OF(analysis_passes)))
        return false;
    if (!request->serial) {
        warn_of_host_only(pipeline->program, pipeline->diagnostics);
        warn_of_serial_code(pipeline->program, pipeline->diagnostics);
        warn_of_slow_code(pipeline->program, pipeline->diagnostics);
    }
    if (request->strict || request->explain)
        check_restrictions(pipeline->program);
    if (request->strict)
        report_broken_restrictions(pipeline->program, pipeline->diagnostics);
    if (pipeline->program->runs_by_levels && pipeline->diagnostics->error_count == earlier_errors)
        check_level_limits(pipeline->program, pipeline->diagnostics);
    return pipeline->diagnostics->error_count == earlier_errors;
}

static bool make_kernel(const Pipeline *pipeline, const char **kernel)
{
    Program *program = pipeline->program;
    if (!(program->runs_by_levels
              ? run_passes(pipeline, level_passes, COUNT_OF(level_passes))
              : run_passes(pipeline, lowering_passes, COUNT_OF(lowering_passes))))
        return false;
    if (find_excess(program).reason)
        return true;
    if (pipeline->request->explain)
        explain_program(stdout, program);
    if (!has_entry(program))
        return true;
    program->kernel_files = NEW(program->arena, SourceFiles);
    *kernel = program->runs_by_levels ? emit_levels_kernel(program, pipeline->request->path)
                                      : emit_kernel(program, pipeline->request->path);
    return true;
}

bool translate(Program *program, Diagnostics *diagnostics, const TranslationRequest *request,
               const char **kernel)
{
    Pipeline pipeline = {program, diagnostics, request};
    if (!check_pass_name(program->arena, diagnostics, request))
        return false;
    if (request->serial)
        return !request->strict || analyse(&pipeline);
    return analyse(&pipeline) && make_kernel(&pipeline, kernel);
}
