#include "driver/build.h"

#include "driver/cleanup.h"
#include "driver/outputs.h"
#include "driver/paths.h"
#include "support/process.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool run(const Driver *driver, TextList command)
{
    return run_process(driver->arena, &command, NULL, NULL);
}

// Reports errno and returns false.
static bool fail_on_file(const Driver *driver, const char *verb, const char *path)
{
    report_error(driver->diagnostics, (Location){0}, "cannot %s '%s': %s", verb, path,
                 strerror(errno));
    return false;
}

static bool write_text(const Driver *driver, const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return fail_on_file(driver, "write", path);
    bool written = fputs(text, file) != EOF;
    return (fclose(file) == 0 && written) || fail_on_file(driver, "write", path);
}

static bool make_folders(const Driver *driver, const char *path)
{
    if (access(path, F_OK) == 0)
        return true;
    const char *parent = path_folder(driver->arena, path);
    if (strcmp(parent, path) != 0 && !make_folders(driver, parent))
        return false;
    return mkdir(path, 0777) == 0 || errno == EEXIST || fail_on_file(driver, "create", path);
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
}

// A C file in which the word "cilk" never occurs, not even in the name of a header, is not shown
// to clang. That is quicker, and lets it use whatever only the host compiler understands.
static bool translate_input(const Driver *driver, Input *input)
{
    if (input->kind == INPUT_OTHER)
        return true;
    if (input->kind == INPUT_C) {
        TextList command = preprocess_command(driver, input);
        char *text = NULL;
        size_t size = 0;
        if (!run_process(driver->arena, &command, &text, &size))
            return false;
        if (strlen(text) == size && !strcasestr(text, "cilk"))
            return true;
    }
    TranslationRequest request = translation_request(driver, input);
    // Errors are counted for each file, so that one file's do not cut another's translation short.
    Diagnostics diagnostics = *driver->diagnostics;
    return translate(driver->arena, &diagnostics, &request, &input->translation);
}

static bool check_options_suit_devices(const Driver *driver)
{
    const Options *options = driver->options;
    if (options->host_only_option)
        report_error(driver->diagnostics, (Location){0},
                     "'%s' would make the host and the device disagree; remove it or use --serial",
                     options->host_only_option);
    if (options->static_link && options->stage == STAGE_LINK)
        report_error(driver->diagnostics, (Location){0},
                     "a static program cannot load an OpenCL driver; remove -static or use "
                     "--serial");
    return driver->diagnostics->error_count == 0;
}

static bool translate_inputs(const Driver *driver)
{
    bool succeeded = true, has_kernel = false;
    FOR_EACH (input, driver->options->inputs) {
        succeeded &= translate_input(driver, input);
        has_kernel |= input->translation.kernel != NULL;
    }
    return succeeded && (!has_kernel || check_options_suit_devices(driver));
}

// Removes what an earlier run left under `path` if there is no such text now.
static bool emit_file(const Driver *driver, const char *path, const char *text)
{
    remove_on_failure(driver->arena, path);
    if (text)
        return write_text(driver, path, text);
    return unlink(path) == 0 || errno == ENOENT || fail_on_file(driver, "remove", path);
}

static bool emit(const Driver *driver, const Input *input)
{
    return make_folders(driver, driver->options->emit_folder) &&
           emit_file(driver, emitted_path(driver, input, "cl"), input->translation.kernel) &&
           emit_file(driver, emitted_path(driver, input, "spec.c"), input->translation.host);
}

static bool write_dependencies(const Driver *driver, const Input *input)
{
    return run(driver, dependency_command(driver, input, dependency_path(driver, input),
                                          output_path(driver, input)));
}

// `number` keeps apart the temporary files of sources with the same name.
static bool compile(const Driver *driver, Input *input, size_t number)
{
    Arena *arena = driver->arena;
    const char *folder = temporary_folder(arena);
    if (!folder)
        return fail_on_file(driver, "create", "a temporary folder");
    const char *host_path =
        arena_format(arena, "%s/%s.%zu.c", folder, path_stem(arena, input->path), number);
    const char *output = NULL;
    if (driver->options->stage == STAGE_LINK)
        output = input->object = path_with_suffix(arena, host_path, "o");
    else if (driver->options->stage != STAGE_SYNTAX)
        output = output_path(driver, input);
    return write_text(driver, host_path, input->translation.host) &&
           run(driver, compile_command(driver, input, host_path, output));
}

static bool write_results(const Driver *driver, Input *input, size_t number)
{
    const Options *options = driver->options;
    if (!input->translation.host)
        return true;
    if (options->emit_folder && !emit(driver, input))
        return false;
    if (options->dependencies.mode && !write_dependencies(driver, input))
        return false;
    return options->stage == STAGE_EMIT || compile(driver, input, number);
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

bool build(const Driver *driver)
{
    const Options *options = driver->options;
    if (options->inputs.count == 0)
        return build_without_inputs(driver);
    FOR_EACH (input, options->inputs)
        check_input(driver, input);
    if (driver->diagnostics->error_count > 0 || !claim_outputs(driver))
        return false;
    if (options->stage == STAGE_PREPROCESS)
        return run(driver, remainder_command(driver));
    if (!translate_inputs(driver))
        return false;
    bool succeeded = true;
    for (size_t i = 0; i < options->inputs.count; i++)
        succeeded &= write_results(driver, options->inputs.items[i], i + 1);
    return succeeded && (!has_remainder(options) || run(driver, remainder_command(driver)));
}
