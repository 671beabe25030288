// clunk-speedup: times a program on 1 to N workers and on a GPU, and plots its speed-up against the
// bounds that its work and span give.
#include "driver/cleanup.h"
#include "driver/paths.h"
#include "os/processors.h"
#include "speedup/runs.h"
#include "support/process.h"

#include <clunk/workers.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: clunk-speedup [OPTION]... CLUNKCC-ARGUMENT... [-- PROGRAM-ARGUMENT...]\n"
    "Builds a program, measures its work and span, times it on 1 to N workers and on the GPU,\n"
    "and plots its speed-up against the bounds.\n"
    "\n"
    "  --plot=FILE       Write the plot there (default: speedup.svg)\n"
    "  --workers=N       The most workers (default: the cores)\n"
    "  --repeats=N       Take the best of N runs (default: 3)\n"
    "  --device=NAME     As in CLUNK_DEVICE (default: gpu if there is one); host for none\n"
    "  --program=FILE    Build nothing, and time this program; needs --cilkscale\n"
    "  --cilkscale=FILE  The same program, built with -fcilktool=cilkscale\n"
    "  --help\n";

typedef struct {
    Experiment experiment;
    const char *compiler, *plot, *device;
    TextList build_words;
    bool wants_help;
} Request;

static bool take_value(const char *word, const char *option, const char **value)
{
    bool is_match = strncmp(word, option, strlen(option)) == 0;
    if (is_match)
        *value = word + strlen(option);
    return is_match;
}

// A missing value leaves the count as it is.
static bool parse_count(const char *option, const char *value, unsigned *count)
{
    if (!value)
        return true;
    char *end = NULL;
    long number = strtol(value, &end, 10);
    *count = (unsigned)number;
    return (!*end && number >= 1 && number <= CLUNK_MAX_WORKERS) ||
           fail("%s is '%s'; it must be a number from 1 to %d", option, value, CLUNK_MAX_WORKERS);
}

static bool parse_request(char **words, Request *request)
{
    Experiment *experiment = &request->experiment;
    const char *workers = NULL, *repeats = NULL;
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, "--help") == 0)
            request->wants_help = true;
        else if (!take_value(*words, "--plot=", &request->plot) &&
                 !take_value(*words, "--workers=", &workers) &&
                 !take_value(*words, "--repeats=", &repeats) &&
                 !take_value(*words, "--device=", &request->device) &&
                 !take_value(*words, "--program=", &experiment->program) &&
                 !take_value(*words, "--cilkscale=", &experiment->measuring_program))
            LIST_PUSH(experiment->arena, request->build_words, *words);
    }
    for (words += *words != NULL; *words; words++)
        LIST_PUSH(experiment->arena, experiment->arguments, *words);
    bool builds = request->build_words.count > 0;
    if (!request->wants_help && (builds == (experiment->program != NULL) ||
                                 builds == (experiment->measuring_program != NULL)))
        return fail("give either sources to build, or both --program and --cilkscale; see --help");
    return parse_count("--workers", workers, &experiment->workers) &&
           parse_count("--repeats", repeats, &experiment->repeats);
}

static bool build(const Request *request, const char *program, bool measures)
{
    Arena *arena = request->experiment.arena;
    TextList command = {0};
    LIST_PUSH(arena, command, request->compiler);
    FOR_EACH (word, request->build_words)
        LIST_PUSH(arena, command, word);
    LIST_PUSH(arena, command, arena_format(arena, "-o%s", program));
    if (measures) {
        LIST_PUSH(arena, command, "-fcilktool=cilkscale");
        LIST_PUSH(arena, command, "-w"); // The other build has shown them.
    }
    return run_process(arena, &command, NULL, NULL);
}

static bool prepare_programs(Request *request)
{
    Experiment *experiment = &request->experiment;
    Arena *arena = experiment->arena;
    char own[PATH_MAX];
    const char *folder = temporary_folder(arena);
    if (!folder || !realpath("/proc/self/exe", own))
        return fail("cannot %s: %s", folder ? "find clunkcc" : "make a temporary folder",
                    strerror(errno));
    request->compiler = arena_format(arena, "%s/clunkcc", path_folder(arena, own));
    experiment->scratch_file = arena_format(arena, "%s/measures", folder);
    if (experiment->program) {
        const char *here = working_folder(arena);
        experiment->program = path_from(arena, here, experiment->program);
        experiment->measuring_program = path_from(arena, here, experiment->measuring_program);
        return true;
    }
    experiment->program = arena_format(arena, "%s/program", folder);
    experiment->measuring_program = arena_format(arena, "%s/measuring", folder);
    return build(request, experiment->program, false) &&
           build(request, experiment->measuring_program, true);
}

// A machine without OpenCL is no error here.
static const char *default_device(const Request *request)
{
    const char *words[] = {request->compiler, "--list-devices"};
    char *list = NULL;
    int kept = mute_standard_error();
    bool is_listed = run_process(request->experiment.arena, &(TextList){words, 2, 2}, &list, NULL);
    restore_standard_error(kept);
    return is_listed && strstr(list, "[default]") ? "gpu" : "host";
}

// Before the programs are built.
static const char *make_title(const Request *request)
{
    const Experiment *experiment = &request->experiment;
    const char *title = experiment->program ? basename(experiment->program) : "";
    FOR_EACH (word, request->build_words)
        title = arena_format(experiment->arena, "%s%s%s", title, *title ? " " : "", word);
    FOR_EACH (word, experiment->arguments)
        title = arena_format(experiment->arena, "%s%s %s", title, word_index ? "" : " --", word);
    return title;
}

static bool write_plot(const char *path, const Results *results)
{
    FILE *out = fopen(path, "w");
    if (out)
        print_plot(out, results);
    return (out && fclose(out) == 0) || fail("cannot write '%s': %s", path, strerror(errno));
}

static bool run_experiment(Request *request, unsigned cores)
{
    const Experiment *experiment = &request->experiment;
    Results results = {.title = make_title(request), .cores = cores};
    // Only a file can be read again by each run.
    if (lseek(STDIN_FILENO, 0, SEEK_SET) != 0 && !freopen("/dev/null", "r", stdin))
        return fail("cannot open /dev/null: %s", strerror(errno));
    if (!prepare_programs(request) || !measure_span(experiment, &results) ||
        !time_workers(experiment, &results))
        return false;
    const char *device = request->device ? request->device : default_device(request);
    if (strcmp(device, "host") != 0 && !time_device(experiment, device, &results))
        return false;
    print_table(stdout, &results);
    return write_plot(request->plot, &results);
}

int main(int argc, char **argv)
{
    unsigned cores = clunk_usable_processors();
    Arena *arena = arena_create();
    Request request = {.experiment = {.arena = arena, .workers = cores, .repeats = 3},
                       .plot = "speedup.svg"};
    bool succeeded =
        parse_request(argv + (argc > 0), &request) &&
        (request.wants_help ? fputs(usage, stdout) >= 0 : run_experiment(&request, cores));
    clean_up(succeeded);
    arena_destroy(arena);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
