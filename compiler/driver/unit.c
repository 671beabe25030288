#include "driver/unit.h"

#include "analysis/calls.h"
#include "check/races.h"
#include "driver/arithmetic.h"
#include "driver/files.h"
#include "driver/outputs.h"
#include "driver/paths.h"
#include "driver/profiles.h"
#include "ir/host_form.h"
#include "place/imports.h"
#include "place/placement.h"
#include "source/source_file.h"
#include "source/strip.h"
#include "support/process.h"
#include "target/tasks/passes.h"
#include "target/tools/tools.h"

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

static bool has_inlets(const TokenStream *stream)
{
    FOR_EACH (token, stream->tokens)
        if (stream->is_cilk5 && strcmp(token.text, "inlet") == 0)
            return true;
    return false;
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

static bool parse_reading(Unit *unit, const Readings *readings, Diagnostics *diagnostics)
{
    const Driver *driver = &unit->driver;
    TranslationRequest request = translation_request(driver, unit->input);
    unit->readings = readings;
    unit->stream = readings->stream;
    unit->parsed = parse_file(driver->arena, diagnostics, unit->stream, &request.parser_options);
    return unit->parsed != NULL;
}

// What only the host compiler was meant to see may be beyond libclang.
static void parse_unit(Unit *unit, SourceReadings source, Diagnostics *diagnostics)
{
    const Options *options = unit->driver.options;
    bool is_parsed = false;
    if (source.as_host != source.as_clang) {
        int kept = mute_standard_error();
        is_parsed = parse_reading(unit, source.as_host, &(Diagnostics){.stream = stderr});
        restore_standard_error(kept);
    }
    if (!is_parsed && !parse_reading(unit, source.as_clang, diagnostics))
        return;
    unit->input->has_blocks = unit->stream->host_is_clang && has_inlets(unit->stream);
    set_host_arithmetic(unit->parsed, host_arithmetic(options, unit->input, unit->stream));
    keep_on_host_for(unit, options->dialect_option);
    if (options->charset_option && has_literal_beyond_ascii(unit->stream))
        keep_on_host_for(unit, options->charset_option);
    if (options->counting == COUNTS_COVERAGE)
        keep_on_host_for(unit, "--coverage");
}

bool reread_unit(Unit *unit)
{
    if (unit->is_read)
        return unit->parsed != NULL;
    unit->is_read = true;
    int kept = mute_standard_error();
    SourceReadings source = read_source(&unit->driver, unit->input, unit->stored);
    if (source.as_host)
        parse_unit(unit, source, &(Diagnostics){.stream = stderr});
    restore_standard_error(kept);
    return unit->parsed != NULL;
}

Program *lift_alone(Unit *unit, Diagnostics *diagnostics)
{
    FileSet alone = {.files = {&unit->parsed, 1, 1},
                     .called_count = 1,
                     .has_blocks = unit->input->has_blocks,
                     .wants_storage = unit->driver.options->tool == TOOL_RACES,
                     .is_serial = unit->driver.options->serial};
    return lift_program(unit->driver.arena, diagnostics, &alone);
}

// Lowering has changed the program, so it is lifted again.
static bool translate_for_host(Unit *unit, Obstacle excess, Diagnostics *diagnostics,
                               const TranslationRequest *request)
{
    unsigned earlier_errors = diagnostics->error_count;
    if (report_warning(diagnostics, WARNING_HOST_ONLY, excess.location,
                       "the tasks of this file run only on the host"))
        report_note(diagnostics, excess.location, "%s", excess.reason);
    keep_file_on_host(unit->parsed, excess.reason);
    Diagnostics quiet = *diagnostics;
    silence_warnings(&quiet);
    unit->program = diagnostics->error_count == earlier_errors ? lift_alone(unit, &quiet) : NULL;
    return unit->program && translate(unit->program, &quiet, request, &unit->host.kernel);
}

bool make_kernel(Unit *unit, Program *program, Diagnostics *diagnostics,
                 const TranslationRequest *request)
{
    unit->program = program;
    unit->host.kernel = NULL;
    if (!translate(program, diagnostics, request, &unit->host.kernel))
        return false;
    Obstacle excess = find_excess(program);
    return !excess.reason || translate_for_host(unit, excess, diagnostics, request);
}

// The link looks after a file that cannot tell.
static bool needs_pedigrees(const Unit *unit)
{
    if (!unit->input->has_cilk)
        return false;
    FOR_EACH (function, unit->program->functions)
        if (strcmp(function->name, "__clunk_c_clunk_advance_pedigree") == 0)
            return true;
    return unit->driver.options->has_pedigrees;
}

bool make_host_code(Unit *unit)
{
    const Driver *driver = &unit->driver;
    unit->host.has_pedigrees |= needs_pedigrees(unit);
    unit->host.stream = unit->stream;
    unit->host.is_serial = driver->options->serial;
    unit->host.instrument = driver->options->tool ? add_structure_hooks : NULL;
    if (driver->options->tool == TOOL_RACES && unit->program) {
        analyse_calls(unit->program);
        unit->host.instrument = add_race_hooks;
    }
    unit->host.is_for_readers = driver->options->emit_folder != NULL;
    unit->host.preamble = translation_request(driver, unit->input).preamble;
    const Program *program = unit->program ? unit->program : &(Program){.arena = driver->arena};
    HostRequest request = unit->host;
    if (request.kernel)
        request.kernel = strip_comments(driver->arena, request.kernel);
    unit->input->translation =
        (Translation){emit_host(program, driver->diagnostics, request), unit->host.kernel};
    return unit->input->translation.host != NULL;
}

// A quick test for array notation, which `a[b ? c : d]` and some strings pass too.
static bool has_colon_in_brackets(const char *text)
{
    for (size_t depth = 0; *(text += strcspn(text, "[]:;")); text++) {
        if (*text == ':' && depth > 0)
            return true;
        depth = *text == '[' ? depth + 1 : *text == ']' && depth > 0 ? depth - 1 : 0;
    }
    return false;
}

// A C file in which the word "cilk" never occurs, not even in the name of a header, is not parsed
// by clang. That is quicker, and lets it use whatever only the host compiler understands.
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
    *answer = strlen(text) != size || strcasestr(text, "cilk") ||
              (driver->options->cilk_everywhere && has_colon_in_brackets(text));
    return true;
}

static bool needs_other_files(const Options *options, Program *program)
{
    if (options->serial || options->schedule == SCHEDULE_LEVELS ||
        options->stage == STAGE_ASSEMBLY || options->counting == COUNTS_COVERAGE)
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

// Kernels follow the host's pointers and share its bytes.
static bool check_target(const Driver *driver, const TokenStream *stream)
{
    if (driver->options->serial ||
        (is_redefined(stream, "__LP64__") && is_redefined(stream, "__LITTLE_ENDIAN__")))
        return true;
    report_error(driver->diagnostics, (Location){0},
                 "'%s' needs a 64-bit little-endian target; choose one or use --serial",
                 stream->path);
    return false;
}

static bool translate_cilk(Unit *unit, SourceReadings source)
{
    const Driver *driver = &unit->driver;
    TranslationRequest request = translation_request(driver, unit->input);
    // Errors are counted for each file, so that one file's do not cut another's translation short.
    Diagnostics diagnostics = *driver->diagnostics;
    unit->is_read = true;
    parse_unit(unit, source, &diagnostics);
    Program *program = unit->parsed ? lift_alone(unit, &diagnostics) : NULL;
    if (!program)
        return false;
    warn_of_races(program, &diagnostics);
    if (diagnostics.error_count > driver->diagnostics->error_count)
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
        warn_before_link(unit->program, &diagnostics);
    unit->host.notice = unfinished_notice(unit);
    return diagnostics.error_count == driver->diagnostics->error_count && make_host_code(unit);
}

// Whether it makes copies that gcc would not report to the race detector.
static bool has_hidden_copies(const Unit *unit)
{
    FOR_EACH (function, unit->program->functions)
        if (function->host && function->host->storage.passed_records.count)
            return true;
    FOR_EACH (token, unit->stream->tokens)
        if (strncmp(token.text, "__builtin_mem", strlen("__builtin_mem")) == 0)
            return true;
    return false;
}

// Only the race detector needs plain C rewritten. What is beyond libclang is compiled as it is.
static bool translate_plain_c(Unit *unit)
{
    const Driver *driver = &unit->driver;
    if (driver->options->tool != TOOL_RACES || driver->toolchain.host_is_clang ||
        !reread_unit(unit))
        return true;
    int kept = mute_standard_error();
    unit->program = lift_alone(unit, &(Diagnostics){.stream = stderr});
    restore_standard_error(kept);
    return !unit->program || !has_hidden_copies(unit) || make_host_code(unit);
}

bool translate_alone(Unit *unit)
{
    Input *input = unit->input;
    if (!may_have_cilk(unit, &input->has_cilk))
        return false;
    if (!input->has_cilk)
        return translate_plain_c(unit);
    SourceReadings source = read_source(&unit->driver, input, NULL);
    if (!source.as_host)
        return false;
    input->has_cilk = uses_cilk(unit->driver.arena, source.as_host->stream) ||
                      uses_cilk(unit->driver.arena, source.as_clang->stream);
    if (!input->has_cilk)
        return translate_plain_c(unit);
    return check_target(&unit->driver, source.as_clang->stream) && translate_cilk(unit, source);
}

// NULL if it has no counts.
static const char *profile_stem_of(const Unit *unit)
{
    if (unit->stored)
        return *unit->stored->profile_stem ? unit->stored->profile_stem : NULL;
    return profile_stem(&unit->driver, unit->input);
}

bool compile_unit(const Unit *unit, const char *output)
{
    const Driver *driver = &unit->driver;
    const char *host_path = temporary_path(driver, unit->input->path, "c");
    if (!host_path || !write_text(driver, host_path, unit->input->translation.host))
        return false;
    const char *stem = driver->options->stage == STAGE_LINK ? profile_stem_of(unit) : NULL;
    const char *written = stem ? begin_profiled_object(driver, stem) : output;
    TextList command = compile_command(driver, unit->input, host_path, written);
    // The linker would not copy the mark of an object that it compiles itself.
    if (unit->input->is_unfinished)
        LIST_PUSH(driver->arena, command, "-fno-lto");
    // The profile is of the code that the link will make.
    if (unit->input->is_unfinished && driver->options->uses_profile &&
        !unit->stream->host_is_clang) {
        LIST_PUSH(driver->arena, command, "-Wno-coverage-mismatch");
        LIST_PUSH(driver->arena, command, "-Wno-missing-profile");
    }
    // The user has seen the warnings once.
    if (unit->is_translated && driver->options->stage == STAGE_LINK)
        LIST_PUSH(driver->arena, command, "-w");
    bool is_compiled = output && may_fuse_unasked(driver->options, unit->input, unit->stream)
                           ? run_without_fusing(driver, command)
                           : run_process(driver->arena, &command, NULL, NULL);
    return is_compiled && (!stem || move_profiled_object(driver, written, output));
}

static const char *macro_name(Arena *arena, const char *option)
{
    return arena_copy_text(arena, option + 2, strcspn(option + 2, "(=\n"));
}

static SourceFile read_from_disk(void *arena, const char *path)
{
    return read_source_file(arena, path);
}

// Plain C that clang cannot even preprocess leaves no text, and so is of no use to tasks.
static void store_text(Unit *unit, StoredSource *stored)
{
    Arena *arena = unit->driver.arena;
    const Options *options = unit->driver.options;
    if (!unit->readings) {
        int kept = mute_standard_error();
        unit->readings = read_source(&unit->driver, unit->input, NULL).as_host;
        restore_standard_error(kept);
    }
    if (!unit->readings || !unit->readings->is_known)
        return;
    TextList names = {0};
    FOR_EACH (option, options->macros)
        LIST_PUSH(arena, names, macro_name(arena, option));
    StrippedSource source =
        strip_source(unit->readings, &names, (FileSupplier){read_from_disk, arena, false});
    stored->files = source.files;
    FOR_EACH (option, options->macros)
        if (option[1] == 'U' || map_find_text(&source.used_macros, names.items[option_index]))
            LIST_PUSH(arena, stored->words, option);
}

bool store_unit(Unit *unit)
{
    const Driver *driver = &unit->driver;
    const Input *input = unit->input;
    const char *stem = profile_stem(driver, input);
    StoredSource source = {.folder = working_folder(driver->arena),
                           .profile_stem = stem ? stem : "",
                           .has_cilk = input->has_cilk,
                           .has_pedigrees = unit->host.has_pedigrees};
    bool is_serial = driver->options->serial;
    if (is_serial && (!source.has_cilk || source.has_pedigrees))
        return true;
    if (is_serial)
        LIST_PUSH(driver->arena, source.words,
                  driver->options->tool ? tool_option(driver->options->tool) : "--serial");
    FOR_EACH (word, driver->options->source_options) {
        LIST_PUSH(driver->arena, source.words, word);
        // That option asks for objects that do not depend on where they were built.
        if (strncmp(word, "-ffile-prefix-map=", strlen("-ffile-prefix-map=")) == 0)
            source.folder = "";
    }
    store_text(unit, &source);
    LIST_PUSH(driver->arena, source.words, input->kind == INPUT_CILK5 ? "-xcilk" : "-xc");
    LIST_PUSH(driver->arena, source.words, input->path);
    const char *path = output_path(driver, input);
    const char *fault = is_serial
                            ? store_serial_source(driver->arena, path, &source)
                            : store_source(driver->arena, path, &source, input->is_unfinished);
    if (fault)
        report_error(driver->diagnostics, (Location){0}, "cannot write '%s': %s", path, fault);
    return !fault;
}
