// clunk-opt [--passes=A,B,...] FILE: parses the IR, runs those passes on it with the verifier after
// each, and prints the result. After a pass that makes another form, the rest run on that form.
#include "analysis/calls.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "pipeline/runner.h"
#include "pipeline/stages.h"
#include "source/source_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool load(Arena *arena, Pipeline *pipeline, const char *path)
{
    SourceFile *file = NEW(arena, SourceFile);
    *file = read_source_file(arena, path);
    if (!file->text) {
        report_error(pipeline->diagnostics, (Location){0}, "cannot read '%s': %s", path,
                     strerror(errno));
        return false;
    }
    IrStage *stage = &pipeline->stages[FORM_USUAL];
    if (!(pipeline->program = parse_program(arena, pipeline->diagnostics, file, stage)))
        return false;
    Fault fault = verify_program(pipeline->program, *stage);
    if (fault.what)
        report_error(pipeline->diagnostics, fault.location, "%s", fault.what);
    else
        analyse_calls(pipeline->program);
    return !fault.what;
}

static bool run_named_pass(Pipeline *pipeline, const char *name, ProgramForm *form)
{
    const PassList lists[] = {analysis_passes, lowering_passes, level_passes};
    const Pass *pass = NULL;
    for (size_t i = 0; !pass && i < COUNT_OF(lists); i++)
        pass = find_pass(lists[i], name);
    if (!pass || pass->reads_source) {
        report_error(pipeline->diagnostics, (Location){0},
                     pass ? "the pass '%s' needs a source" : "there is no pass '%s'", name);
        return false;
    }
    if (!run_pass(pipeline, pass, *form))
        return false;
    if (pass->makes != FORM_USUAL && find_form(pipeline->program, pass->makes))
        *form = pass->makes;
    return true;
}

static bool run(Arena *arena, char *names, const char *path)
{
    Pipeline pipeline = {.diagnostics = &(Diagnostics){.stream = stderr}};
    ProgramForm form = FORM_USUAL;
    if (!load(arena, &pipeline, path))
        return false;
    while (names)
        if (!run_named_pass(&pipeline, strsep(&names, ","), &form))
            return false;
    print_program(stdout, find_form(pipeline.program, form), pipeline.stages[form], true);
    return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    static const char option[] = "--passes=";
    bool has_passes = argc > 1 && strncmp(argv[1], option, strlen(option)) == 0;
    if (argc != 2 + has_passes) {
        fputs("usage: clunk-opt [--passes=A,B,...] FILE\n", stderr);
        return EXIT_FAILURE;
    }
    Arena *arena = arena_create();
    bool succeeded = run(arena, has_passes ? argv[1] + strlen(option) : NULL, argv[argc - 1]);
    arena_destroy(arena);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
