#include "driver/unit.h"

#include "analysis/imports.h"
#include "analysis/placement.h"
#include "driver/files.h"
#include "driver/outputs.h"
#include "driver/overlay.h"
#include "driver/paths.h"
#include "source/source_file.h"
#include "support/process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

Unit *unit_of_input(const Driver *driver, Input *input)
{
    Unit *unit = NEW(driver->arena, Unit);
    *unit = (Unit){.driver = *driver, .input = input};
    return unit;
}

// A warning is off if either command has turned it off, and otherwise as grave as either made it.
static Severity combine_severities(Severity compiled, Severity linked)
{
    return compiled == SEVERITY_WARNING || linked == SEVERITY_IGNORED ? linked : compiled;
}

Unit *unit_of_stored_source(const Driver *link, const StoredSource *stored)
{
    Options *options = NEW(link->arena, Options);
    Diagnostics diagnostics = {.stream = link->diagnostics->stream};
    if (!parse_options(link->arena, &diagnostics, &stored->words, options) ||
        options->inputs.count != 1)
        return NULL;
    options->explain = link->options->explain;
    options->dump_after = link->options->dump_after;
    for (Warning warning = 0; warning < WARNING_COUNT; warning++)
        options->severity[warning] =
            combine_severities(options->severity[warning], link->options->severity[warning]);
    Unit *unit = unit_of_input(link, options->inputs.items[0]);
    unit->stored = stored;
    unit->input->has_cilk = stored->has_cilk;
    unit->driver.options = options;
    unit->driver.folder =
        access(stored->folder, X_OK) == 0 ? stored->folder : working_folder(link->arena);
    return unit;
}

void dispose_unit(Unit *unit)
{
    if (unit->parsed)
        dispose_file(unit->parsed);
    unit->parsed = NULL;
}

static SourceFile read_and_keep(void *context, const char *path)
{
    Unit *unit = context;
    SourceFile file = read_source_file(unit->driver.arena, path);
    if (file.text)
        LIST_PUSH(unit->driver.arena, unit->input->files, file);
    return file;
}

static bool has_inlets_for_clang(const Driver *driver, const TokenStream *stream)
{
    FOR_EACH (token, stream->tokens) {
        if (strcmp(token.text, "inlet") != 0)
            continue;
        TextList command = predefined_macros_command(driver);
        char *macros = NULL;
        return run_process(driver->arena, &command, &macros, NULL) && strstr(macros, " __clang__ ");
    }
    return false;
}

static bool preprocess_unit(Unit *unit, TranslationRequest *request)
{
    Arena *arena = unit->driver.arena;
    // Fortified wrappers would hide the library functions that the device knows.
    LIST_PUSH(arena, request->preprocessor, "-U_FORTIFY_SOURCE");
    if (unit->input->kind == INPUT_CILK5)
        LIST_PUSH(arena, request->preprocessor, "-includecilk.h");
    FileSupplier supplier = {read_and_keep, unit, false};
    if (unit->stored &&
        !overlay_files(&unit->driver, &unit->stored->files, &request->preprocessor, &supplier))
        return false;
    TokenStream *stream = preprocess(arena, &request->preprocessor, request->path, supplier);
    if (stream && unit->input->kind == INPUT_CILK5) {
        stream->is_cilk5 = true;
        unit->input->has_blocks = has_inlets_for_clang(&unit->driver, stream);
    }
    unit->stream = stream;
    return stream != NULL;
}

static bool has_literal_beyond_ascii(const TokenStream *stream)
{
    FOR_EACH (token, stream->tokens) {
        bool is_literal = token.kind == TOKEN_STRING || token.kind == TOKEN_CHARACTER;
        for (const char *at = token.text; is_literal && *at; at++)
            if (*at & 0x80 || (at[0] == '\\' && (at[1] == 'u' || at[1] == 'U')))
                return true;
    }
    return false;
}

void keep_on_host_for(Unit *unit, const char *option)
{
    if (option)
        keep_file_on_host(unit->parsed,
                          arena_format(unit->driver.arena,
                                       "a device would not share the effect of '%s' on this",
                                       option));
}

static void parse_unit(Unit *unit, Diagnostics *diagnostics, const TranslationRequest *request)
{
    const Options *options = unit->driver.options;
    unit->parsed =
        parse_file(unit->driver.arena, diagnostics, unit->stream, &request->parser_options);
    if (!unit->parsed)
        return;
    keep_on_host_for(unit, options->dialect_option);
    if (options->charset_option && has_literal_beyond_ascii(unit->stream))
        keep_on_host_for(unit, options->charset_option);
}

bool reread_unit(Unit *unit)
{
    if (unit->is_read)
        return unit->parsed != NULL;
    unit->is_read = true;
    int kept = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (kept >= 0 && sink >= 0)
        dup2(sink, STDERR_FILENO);
    TranslationRequest request = translation_request(&unit->driver, unit->input);
    Diagnostics diagnostics = {.stream = stderr};
    if (preprocess_unit(unit, &request))
        parse_unit(unit, &diagnostics, &request);
    if (kept >= 0) {
        dup2(kept, STDERR_FILENO);
        close(kept);
    }
    if (sink >= 0)
        close(sink);
    return unit->parsed != NULL;
}

Program *lift_alone(Unit *unit, Diagnostics *diagnostics)
{
    FileSet alone = {.files = {&unit->parsed, 1, 1},
                     .called_count = 1,
                     .has_blocks = unit->input->has_blocks,
                     .is_serial = unit->driver.options->serial};
    return lift_program(unit->driver.arena, diagnostics, &alone);
}

bool make_kernel(Unit *unit, Program *program, Diagnostics *diagnostics,
                 const TranslationRequest *request)
{
    unit->program = program;
    unit->host.kernel = NULL;
    return translate(program, diagnostics, request, &unit->host.kernel);
}

bool make_host_code(Unit *unit)
{
    const Driver *driver = &unit->driver;
    unit->host.stream = unit->stream;
    unit->host.is_serial = driver->options->serial;
    unit->host.preamble = translation_request(driver, unit->input).preamble;
    const Program *program = unit->program ? unit->program : &(Program){.arena = driver->arena};
    unit->input->translation =
        (Translation){emit_host(program, driver->diagnostics, unit->host), unit->host.kernel};
    return unit->input->translation.host != NULL;
}

// A C file in which the word "cilk" never occurs, not even in the name of a header, is not shown
// to clang. That is quicker, and lets it use whatever only the host compiler understands.
static bool may_have_cilk(const Unit *unit, bool *answer)
{
    const Driver *driver = &unit->driver;
    *answer = true;
    if (unit->input->kind == INPUT_CILK5)
        return true;
    TextList command = preprocess_command(driver, unit->input);
    char *text = NULL;
    size_t size = 0;
    if (!run_process(driver->arena, &command, &text, &size))
        return false;
    *answer = strlen(text) != size || strcasestr(text, "cilk");
    if (!*answer && driver->options->stage == STAGE_OBJECT)
        unit->input->files = read_named_files(driver->arena, unit->input->path, text);
    return true;
}

static bool needs_other_files(const Options *options, Program *program)
{
    if (options->serial || options->schedule == SCHEDULE_LEVELS || options->stage == STAGE_ASSEMBLY)
        return false;
    Imports imports = find_imports(program);
    return imports.functions.count > 0 || imports.has_pointer_calls;
}

// What the program says in place of -Whost-only if no link finishes it.
static const char *unfinished_notice(const Unit *unit)
{
    if (unit->driver.options->severity[WARNING_HOST_ONLY] == SEVERITY_IGNORED)
        return NULL;
    FOR_EACH (function, unit->program->functions)
        if (is_host_only_task(function))
            return arena_format(unit->driver.arena,
                                "%s:%u: this code runs only on the host; link the program with "
                                "clunkcc, which moves it to the device or says why it cannot",
                                function->location.file->path, function->location.line);
    return NULL;
}

static bool translate_cilk(Unit *unit, TranslationRequest request)
{
    const Driver *driver = &unit->driver;
    // Errors are counted for each file, so that one file's do not cut another's translation short.
    Diagnostics diagnostics = *driver->diagnostics;
    unit->is_read = true;
    parse_unit(unit, &diagnostics, &request);
    Program *program = unit->parsed ? lift_alone(unit, &diagnostics) : NULL;
    if (!program)
        return false;
    bool is_unfinished = unit->input->is_unfinished = needs_other_files(driver->options, program);
    if (is_unfinished)
        silence_warnings(&diagnostics);
    if (is_unfinished && driver->options->stage != STAGE_OBJECT) {
        request.explain = false;
        request.dump_after = NULL;
    }
    if (!make_kernel(unit, program, &diagnostics, &request))
        return false;
    if (!is_unfinished)
        return make_host_code(unit);
    diagnostics = *driver->diagnostics;
    if (driver->options->stage == STAGE_OBJECT)
        warn_before_link(program, &diagnostics);
    unit->host.notice = unfinished_notice(unit);
    return diagnostics.error_count == driver->diagnostics->error_count && make_host_code(unit);
}

bool translate_alone(Unit *unit)
{
    Input *input = unit->input;
    if (!may_have_cilk(unit, &input->has_cilk))
        return false;
    if (!input->has_cilk)
        return true;
    TranslationRequest request = translation_request(&unit->driver, input);
    if (!preprocess_unit(unit, &request))
        return false;
    input->has_cilk = uses_cilk(unit->driver.arena, unit->stream);
    return !input->has_cilk || translate_cilk(unit, request);
}

bool compile_unit(const Unit *unit, const char *output)
{
    const Driver *driver = &unit->driver;
    const char *host_path = temporary_path(driver, unit->input->path, "c");
    if (!host_path || !write_text(driver, host_path, unit->input->translation.host))
        return false;
    TextList command = compile_command(driver, unit->input, host_path, output);
    // The linker would not copy the mark of an object that it compiles itself.
    if (unit->input->is_unfinished)
        LIST_PUSH(driver->arena, command, "-fno-lto");
    // The user has seen the warnings once.
    if (unit->is_translated && driver->options->stage == STAGE_LINK)
        LIST_PUSH(driver->arena, command, "-w");
    return run_process(driver->arena, &command, NULL, NULL);
}

bool store_unit(const Unit *unit)
{
    const Driver *driver = &unit->driver;
    const Input *input = unit->input;
    StoredSource source = {.folder = working_folder(driver->arena),
                           .files = input->files,
                           .has_cilk = input->has_cilk};
    FOR_EACH (word, driver->options->source_options) {
        LIST_PUSH(driver->arena, source.words, word);
        // That option asks for objects that do not depend on where they were built.
        if (strncmp(word, "-ffile-prefix-map=", strlen("-ffile-prefix-map=")) == 0)
            source.folder = "";
    }
    LIST_PUSH(driver->arena, source.words, input->kind == INPUT_CILK5 ? "-xcilk" : "-xc");
    LIST_PUSH(driver->arena, source.words, input->path);
    const char *path = output_path(driver, input);
    return store_source(driver->arena, path, &source, input->is_unfinished) ||
           fail_on_file(driver, "write", path);
}
