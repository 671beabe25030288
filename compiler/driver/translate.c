#include "driver/translate.h"

#include "check/level_limits.h"
#include "check/restrictions.h"
#include "check/slow_code.h"
#include "emit/explain.h"
#include "emit/kernel.h"
#include "pipeline/runner.h"
#include "place/forks.h"
#include "place/placement.h"
#include "target/levels/levels.h"
#include "target/tasks/passes.h"

static PassList passes_for(const TranslationRequest *request)
{
    return request->schedule == SCHEDULE_LEVELS ? level_passes : lowering_passes;
}

static bool has_entry(const Program *program)
{
    FOR_EACH (function, program->functions)
        if (function->is_entry)
            return true;
    return false;
}

static bool analyse(Pipeline *pipeline, const TranslationRequest *request)
{
    unsigned earlier_errors = pipeline->diagnostics->error_count;
    pipeline->program->runs_by_levels = request->schedule == SCHEDULE_LEVELS && !request->serial;
    pipeline->program->may_approximate = request->may_approximate;
    pipeline->program->is_covered = request->is_covered;
    pipeline->program->is_profiled = request->is_profiled;
    if (!run_passes(pipeline, analysis_passes))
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

static bool make_kernel(Pipeline *pipeline, const TranslationRequest *request, const char **kernel)
{
    Program *program = pipeline->program;
    if (!run_passes(pipeline, passes_for(request)))
        return false;
    if (find_excess(program).reason)
        return true;
    if (request->explain)
        explain_program(stdout, program);
    if (!has_entry(program))
        return true;
    program->kernel_places = NEW(program->arena, KernelPlaces);
    *kernel = program->runs_by_levels ? emit_levels_kernel(program, request->path)
                                      : emit_kernel(program, request->path);
    return true;
}

bool translate(Program *program, Diagnostics *diagnostics, const TranslationRequest *request,
               const char **kernel)
{
    Pipeline pipeline = {.program = program, .diagnostics = diagnostics};
    if (request->dump_after && !choose_dump(&pipeline, passes_for(request), request->dump_after))
        return false;
    if (request->serial)
        return !request->strict || analyse(&pipeline, request);
    return analyse(&pipeline, request) && make_kernel(&pipeline, request, kernel);
}
