#include "driver/build.h"

#include "driver/files.h"
#include "driver/finish.h"
#include "driver/link.h"
#include "driver/outputs.h"
#include "support/process.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool run(const Driver *driver, TextList command)
{
    return run_process(driver->arena, &command, NULL, NULL);
}

// Whether the only input has to define main. A library or an -include might supply it.
static bool is_whole_program(const Options *options)
{
    FOR_EACH (argument, options->arguments)
        if (argument.word && !(argument.destinations & TO_TRANSLATED))
            return false;
    return options->stage == STAGE_LINK && options->inputs.count == 1;
}

// Translation reads a source several times, so C that comes through a pipe is left to cc.
static void check_input(const Driver *driver, Input *input)
{
    struct stat status = {0};
    if (strcmp(input->path, "-") != 0 && stat(input->path, &status) != 0)
        fail_on_file(driver, "read", input->path);
    else if (!S_ISREG(status.st_mode) && input->kind == INPUT_CILK5)
        report_error(driver->diagnostics, (Location){0}, "'%s' is not a regular file", input->path);
    else if (!S_ISREG(status.st_mode))
        input->kind = INPUT_OTHER;
    else if (status.st_size == 0 && input->kind != INPUT_OTHER && is_whole_program(driver->options))
        report_error(driver->diagnostics, (Location){0},
                     "'%s' is empty, so the program has no 'main'", input->path);
}

static bool check_options_suit_runtime(const Driver *driver, const UnitList *units)
{
    const Options *options = driver->options;
    bool has_kernel = false, has_cilk = false;
    FOR_EACH (unit, *units) {
        has_kernel |= unit->input->translation.kernel != NULL;
        has_cilk |= unit->input->has_cilk && !options->serial;
    }
    if (has_kernel && options->host_only_option)
        report_error(driver->diagnostics, (Location){0},
                     "'%s' would make the host and the device disagree; remove it or use --serial",
                     options->host_only_option);
    if (options->tool == TOOL_RACES && options->static_link && options->stage == STAGE_LINK)
        report_error(driver->diagnostics, (Location){0},
                     "'-fsanitize=cilk' cannot watch the heap of a static program; remove -static");
    if (has_cilk && options->static_link && options->stage == STAGE_LINK)
        report_error(driver->diagnostics, (Location){0},
                     "a static program cannot load what the runtime needs; remove -static or use "
                     "--serial");
    return driver->diagnostics->error_count == 0;
}

// Without a link, the sources on the command line are taken for the whole program.
static bool translate_units(const Driver *driver, const UnitList *units)
{
    Stage stage = driver->options->stage;
    bool succeeded = true;
    FOR_EACH (unit, *units)
        succeeded &= translate_alone(unit);
    FOR_EACH (unit, *units)
        if (succeeded && stage == STAGE_EMIT && unit->host.has_pedigrees)
            succeeded = give_pedigrees(units);
    if (succeeded && (stage == STAGE_EMIT || stage == STAGE_SYNTAX))
        succeeded = finish_units(units, (Bindings){0});
    return succeeded && check_options_suit_runtime(driver, units);
}

static bool write_dependencies(const Driver *driver, const Input *input)
{
    return run(driver, dependency_command(driver, input, dependency_path(driver, input),
                                          output_path(driver, input)));
}

static bool write_results(const Driver *driver, const Unit *unit)
{
    const Options *options = driver->options;
    Input *input = unit->input;
    if (!input->translation.host)
        return true;
    if (options->emit_folder && !emit_files(driver, input))
        return false;
    if (options->dependencies.mode && !write_dependencies(driver, input))
        return false;
    if (options->stage == STAGE_LINK) {
        input->object = temporary_path(driver, input->path, "o");
        return input->object && compile_unit(unit, input->object);
    }
    return options->stage == STAGE_EMIT ||
           compile_unit(unit, options->stage == STAGE_SYNTAX ? NULL : output_path(driver, input));
}

static bool has_remainder(const Options *options)
{
    if (options->stage == STAGE_EMIT)
        return false;
    FOR_EACH (input, options->inputs)
        if (input->object || !input->translation.host)
            return true;
    return false;
}

// With no input there may still be a question for the host compiler, such as -dumpmachine.
static bool build_without_inputs(const Driver *driver)
{
    if (driver->options->arguments.count > 0)
        return run(driver, remainder_command(driver));
    report_error(driver->diagnostics, (Location){0}, "no input files");
    return false;
}

static bool build_units(const Driver *driver, UnitList *units)
{
    const Options *options = driver->options;
    if (!translate_units(driver, units))
        return false;
    bool succeeded = true;
    FOR_EACH (unit, *units)
        succeeded &= write_results(driver, unit);
    if (options->stage == STAGE_LINK && !options->serial)
        return succeeded && link_program(driver, units);
    if (options->stage == STAGE_LINK)
        return succeeded && link_serial_program(driver, units);
    succeeded = succeeded && (!has_remainder(options) || run(driver, remainder_command(driver)));
    FOR_EACH (unit, *units)
        if (succeeded && options->stage == STAGE_OBJECT)
            succeeded = store_unit(unit);
    return succeeded;
}

bool build(const Driver *driver)
{
    const Options *options = driver->options;
    if (options->inputs.count == 0)
        return build_without_inputs(driver);
    FOR_EACH (input, options->inputs)
        check_input(driver, input);
    if (options->tool && !require_runtime(&driver->toolchain, driver->diagnostics))
        return false;
    if (options->tool == TOOL_RACES && access(tool_library(driver), F_OK) != 0)
        report_error(driver->diagnostics, (Location){0},
                     "this OpenCLunk lacks '-fsanitize=cilk'; install gcc's libbacktrace and "
                     "backtrace.h, and build OpenCLunk again");
    if (driver->diagnostics->error_count > 0 || !claim_outputs(driver))
        return false;
    if (options->stage == STAGE_PREPROCESS)
        return run(driver, remainder_command(driver));
    UnitList units = {0};
    FOR_EACH (input, options->inputs)
        if (input->kind != INPUT_OTHER)
            LIST_PUSH(driver->arena, units, unit_of_input(driver, input));
    bool succeeded = build_units(driver, &units);
    FOR_EACH (unit, units)
        dispose_unit(unit);
    return succeeded;
}
