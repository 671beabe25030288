// clunkcc: a C compiler driver that translates Cilk for an OpenCL device on the way.
#include "driver/build.h"
#include "driver/cleanup.h"
#include "driver/option_table.h"
#include "driver/response_files.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>

static bool list_devices(Arena *arena, Diagnostics *diagnostics)
{
    const char *folder = find_own_folder(arena, diagnostics);
    if (!folder)
        return false;
    const char *words[] = {arena_format(arena, "%s/clunk-devices", folder)};
    char *list = NULL;
    size_t size = 0;
    if (!run_process(arena, &(TextList){words, COUNT_OF(words), 0}, &list, &size))
        return false;
    fputs(list, stdout);
    return true;
}

// As clunk++, the program differs only in its host compiler.
static const char *choose_host_compiler(const char *own_name, const Options *options)
{
    if (options->host_compiler)
        return options->host_compiler;
    bool is_cxx = strstr(basename(own_name), "++") != NULL;
    const char *name = getenv(is_cxx ? "CLUNK_CXX" : "CLUNK_CC");
    if (name && *name)
        return name;
    return is_cxx ? "c++" : "cc";
}

// MPI's wrappers add options that libclang needs too, and may themselves run clunkcc. So their
// command is taken apart, and the options are read again with the rest of it.
static bool unwrap_mpi(Arena *arena, Diagnostics *diagnostics, const char *own_name,
                       TextList *words, Options *options)
{
    const char *question[] = {choose_host_compiler(own_name, options), "-show"};
    const char *name = basename(question[0]);
    char *answer = NULL;
    size_t size = 0;
    if (options->task != TASK_BUILD || strncmp(name, "mpi", strlen("mpi")) != 0 ||
        !run_process(arena, &(TextList){question, COUNT_OF(question), 0}, &answer, &size))
        return true;
    TextList command = split_response_file(arena, answer);
    FOR_EACH (word, command) {
        if (word_index == 0 && strncmp(basename(word), "clunk", strlen("clunk")) == 0)
            word = strstr(word, "++") ? "c++" : "cc";
        LIST_PUSH(arena, *words, word_index ? word : arena_format(arena, "--host-cc=%s", word));
    }
    return parse_options(arena, diagnostics, words, options);
}

static bool run_task(Arena *arena, Diagnostics *diagnostics, const char *own_name,
                     const Options *options)
{
    switch (options->task) {
    case TASK_HELP:
        print_help(stdout);
        return true;
    case TASK_VERSION:
        puts("clunkcc (OpenCLunk) " CLUNK_VERSION);
        return true;
    case TASK_LIST_DEVICES:
        return list_devices(arena, diagnostics);
    case TASK_BUILD:
        break;
    }
    memcpy(diagnostics->severity, options->severity, sizeof diagnostics->severity);
    Driver driver = {.arena = arena, .diagnostics = diagnostics, .options = options};
    return find_toolchain(arena, diagnostics, choose_host_compiler(own_name, options),
                          options->target, &driver.toolchain) &&
           (options->tool != TOOL_RACES || identify_host_compiler(arena, &driver.toolchain)) &&
           build(&driver);
}

static bool flush_output(Diagnostics *diagnostics)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    report_error(diagnostics, (Location){0}, "cannot write to standard output");
    return false;
}

int main(int argc, char **argv)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.stream = stderr};
    TextList arguments = {0}, words = {0};
    for (int i = 1; i < argc; i++)
        LIST_PUSH(arena, arguments, argv[i]);
    Options options;
    bool succeeded = expand_response_files(arena, &diagnostics, &arguments, &words) &&
                     parse_options(arena, &diagnostics, &words, &options) &&
                     unwrap_mpi(arena, &diagnostics, argv[0], &words, &options) &&
                     run_task(arena, &diagnostics, argv[0], &options) && flush_output(&diagnostics);
    clean_up(succeeded);
    arena_destroy(arena);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
