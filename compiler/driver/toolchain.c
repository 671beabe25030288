#include "driver/toolchain.h"

#include "driver/paths.h"
#include "support/process.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char own_program[] = "/proc/self/exe";
// Set for the programs that clunkcc runs, to catch a wrapper script that leads back here.
static const char nesting_variable[] = "CLUNK_CC_RUNNING";

static bool is_other_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 &&
           !is_same_file(path, own_program);
}

// Passes over clunkcc itself, so that a link named `cc` can stand first on the PATH.
static const char *find_other_program(Arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return is_other_program(name) ? name : NULL;
    const char *search_path = getenv("PATH");
    char *rest = arena_format(arena, "%s", search_path ? search_path : "/usr/bin:/bin");
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = arena_format(arena, "%s/%s", *folder ? folder : ".", name);
        if (is_other_program(path))
            return path;
    }
    return NULL;
}

static const char *find_host_compiler(Arena *arena, Diagnostics *diagnostics, const char *name)
{
    const char *outer = getenv(nesting_variable);
    const char *path = outer ? NULL : find_other_program(arena, name);
    if (path)
        setenv(nesting_variable, path, 1);
    else
        report_error(diagnostics, (Location){0},
                     "the host compiler '%s' %s; name another with --host-cc= or CLUNK_CC",
                     outer ? outer : name,
                     outer ? "runs clunkcc again" : "is missing, or is clunkcc itself");
    return path;
}

// The last line of its answer, since a wrapper may say something first. NULL if it fails.
static const char *ask_host_compiler(Arena *arena, const char *program, const char *question)
{
    const char *words[] = {program, question};
    char *answer;
    size_t size;
    if (!run_process(arena, &(TextList){words, COUNT_OF(words), 0}, &answer, &size))
        return NULL;
    if (size && answer[size - 1] == '\n')
        answer[size - 1] = '\0';
    const char *newline = strrchr(answer, '\n');
    return newline ? newline + 1 : answer;
}

static bool describe_host_compiler(Arena *arena, Diagnostics *diagnostics, Toolchain *toolchain)
{
    const char *program = toolchain->host_compiler;
    toolchain->target = ask_host_compiler(arena, program, "-dumpmachine");
    if (toolchain->target && *toolchain->target)
        toolchain->host_headers = ask_host_compiler(arena, program, "-print-file-name=include");
    if (!toolchain->host_headers)
        report_error(diagnostics, (Location){0},
                     "the host compiler '%s' does not answer -dumpmachine and -print-file-name",
                     program);
    return toolchain->host_headers != NULL;
}

const char *find_own_folder(Arena *arena, Diagnostics *diagnostics)
{
    char program[PATH_MAX];
    if (!realpath(own_program, program)) {
        report_error(diagnostics, (Location){0}, "cannot find where clunkcc is installed: %s: %s",
                     own_program, strerror(errno));
        return NULL;
    }
    return path_folder(arena, program);
}

// See tools/cmake/CrossRuntimes.cmake.
static void find_runtime(Arena *arena, const char *prefix, const char *target, Toolchain *toolchain)
{
    const char *architecture = arena_copy_text(arena, target, strcspn(target, "-"));
    if (strcmp(architecture, CLUNK_ARCHITECTURE) == 0) {
        toolchain->runtime_library = arena_format(arena, "%s/lib/libclunk.a", prefix);
        return;
    }
    toolchain->runtime_library =
        arena_format(arena, "%s/lib/clunk-%s/libclunk.a", prefix, architecture);
    if (access(toolchain->runtime_library, F_OK) != 0)
        toolchain->missing_architecture = architecture;
}

bool find_toolchain(Arena *arena, Diagnostics *diagnostics, const char *host_compiler,
                    const char *target, Toolchain *toolchain)
{
    const char *folder = find_own_folder(arena, diagnostics);
    if (!folder)
        return false;
    const char *prefix = path_folder(arena, folder);
    *toolchain = (Toolchain){
        .host_compiler = find_host_compiler(arena, diagnostics, host_compiler),
        .include_folder = arena_format(arena, "%s/include/openclunk", prefix),
    };
    if (!toolchain->host_compiler || !describe_host_compiler(arena, diagnostics, toolchain))
        return false;
    find_runtime(arena, prefix, target ? target : toolchain->target, toolchain);
    return true;
}

bool require_runtime(const Toolchain *toolchain, Diagnostics *diagnostics)
{
    if (toolchain->missing_architecture)
        report_error(diagnostics, (Location){0},
                     "this OpenCLunk has no runtime for %s; build it with "
                     "-DCLUNK_CROSS_COMPILERS=COMPILER",
                     toolchain->missing_architecture);
    return !toolchain->missing_architecture;
}

bool identify_host_compiler(Arena *arena, Toolchain *toolchain)
{
    const char *words[] = {toolchain->host_compiler, "-dM", "-E", "-xc", "/dev/null"};
    char *macros = NULL;
    size_t size = 0;
    if (!run_process(arena, &(TextList){words, COUNT_OF(words), COUNT_OF(words)}, &macros, &size))
        return false;
    toolchain->host_is_clang = strstr(macros, "#define __clang__ ") != NULL;
    return true;
}
