#include "driver/outputs.h"

#include "driver/cleanup.h"
#include "driver/paths.h"

#include <string.h>
#include <sys/stat.h>

static const char *named_after(const Driver *driver, const Input *input, const char *suffix)
{
    return arena_format(driver->arena, "%s.%s", path_stem(driver->arena, input->path), suffix);
}

const char *output_path(const Driver *driver, const Input *input)
{
    const Options *options = driver->options;
    if (options->output)
        return options->output;
    if (options->stage == STAGE_LINK)
        return "a.out";
    return named_after(driver, input, options->stage == STAGE_ASSEMBLY ? "s" : "o");
}

const char *dependency_path(const Driver *driver, const Input *input)
{
    const Options *options = driver->options;
    if (options->dependencies.path)
        return options->dependencies.path;
    if (options->output)
        return path_with_suffix(driver->arena, options->output, "d");
    return named_after(driver, input, "d");
}

const char *emitted_path(const Driver *driver, const Input *input, const char *suffix)
{
    return arena_format(driver->arena, "%s/%s", driver->options->emit_folder,
                        named_after(driver, input, suffix));
}

static void add_shared(const Driver *driver, TextList *outputs, const char *path)
{
    if (strcmp(path, "-") != 0 && !contains_text(outputs, path))
        LIST_PUSH(driver->arena, *outputs, path);
}

static void add_exclusive(const Driver *driver, TextList *outputs, const char *path)
{
    if (contains_text(outputs, path))
        report_error(driver->diagnostics, (Location){0}, "two outputs would be written to '%s'",
                     path);
    add_shared(driver, outputs, path);
}

static void add_outputs_of_source(const Driver *driver, TextList *outputs, const Input *input)
{
    const Options *options = driver->options;
    if (options->stage == STAGE_OBJECT || options->stage == STAGE_ASSEMBLY)
        add_exclusive(driver, outputs, output_path(driver, input));
    if (options->dependencies.mode)
        add_shared(driver, outputs, dependency_path(driver, input));
}

static TextList list_outputs(const Driver *driver)
{
    const Options *options = driver->options;
    TextList outputs = {0};
    FOR_EACH (input, options->inputs)
        if (input->kind != INPUT_OTHER)
            add_outputs_of_source(driver, &outputs, input);
    if (options->stage == STAGE_LINK || (options->output && options->stage != STAGE_SYNTAX))
        add_shared(driver, &outputs, output_path(driver, NULL));
    if (options->dependencies.path)
        add_shared(driver, &outputs, options->dependencies.path);
    return outputs;
}

static TextList list_emitted_files(const Driver *driver)
{
    TextList files = {0};
    FOR_EACH (input, driver->options->inputs) {
        if (driver->options->emit_folder && input->kind != INPUT_OTHER) {
            add_exclusive(driver, &files, emitted_path(driver, input, "spec.c"));
            add_shared(driver, &files, emitted_path(driver, input, "cl"));
        }
    }
    return files;
}

static void check_spares_inputs(const Driver *driver, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    FOR_EACH (input, driver->options->inputs)
        if (is_same_file(path, input->path))
            report_error(driver->diagnostics, (Location){0},
                         "writing '%s' would overwrite the input '%s'", path, input->path);
}

bool claim_outputs(const Driver *driver)
{
    TextList outputs = list_outputs(driver), emitted = list_emitted_files(driver);
    FOR_EACH (path, emitted)
        check_spares_inputs(driver, path);
    FOR_EACH (path, outputs)
        check_spares_inputs(driver, path);
    if (driver->diagnostics->error_count > 0)
        return false;
    FOR_EACH (path, outputs)
        remove_on_failure(driver->arena, path);
    return true;
}
