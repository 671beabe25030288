// Reads the command line by the rules of option_table.c.
#include "driver/options.h"

#include "driver/option_table.h"
#include "driver/paths.h"

#include <string.h>

typedef enum { AS_ERROR_UNSET, AS_ERROR_YES, AS_ERROR_NO } AsError;

// Ours, and then those that the host compiler cannot combine with it.
static const char *const sanitizers[] = {"cilk", "address", "hwaddress",
                                         "leak", "memory",  "thread"};

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    Options *options;
    const char *language;
    bool no_warnings, warnings_are_errors;
    bool disabled[WARNING_COUNT];
    AsError as_error[WARNING_COUNT];
    bool sanitizes[COUNT_OF(sanitizers)];
    TextList late_macros; // Those for the preprocessor itself follow all others, as in cc.
} Parser;

// `-x c` leaves a .cilk file Cilk-5, because CMake writes it for every unusual suffix.
static InputKind input_kind(const char *path, const char *language)
{
    const char *suffix = path_suffix(path), *name = language ? language : suffix;
    if (strcmp(name, "c") == 0)
        return strcasecmp(suffix, "cilk") == 0 ? INPUT_CILK5 : INPUT_C;
    return strcasecmp(name, "cilk") == 0 ? INPUT_CILK5 : INPUT_OTHER;
}

static void add_input(Parser *parser, const char *path)
{
    Input *input = NEW(parser->arena, Input);
    *input = (Input){path, parser->language, .kind = input_kind(path, parser->language)};
    LIST_PUSH(parser->arena, parser->options->inputs, input);
    LIST_PUSH(parser->arena, parser->options->arguments, (Argument){.input = input});
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (found)
        *text += strlen(prefix);
    return found;
}

// Takes -W[no-][error=]NAME if NAME is one of clunkcc's own warnings.
static bool take_own_warning(Parser *parser, const char *word)
{
    if (!skip_prefix(&word, "-W"))
        return false;
    bool negated = skip_prefix(&word, "no-");
    bool about_error = skip_prefix(&word, "error=");
    for (Warning warning = 0; warning < WARNING_COUNT; warning++) {
        if (strcmp(word, warning_name(warning)) != 0)
            continue;
        if (about_error)
            parser->as_error[warning] = negated ? AS_ERROR_NO : AS_ERROR_YES;
        if (!(about_error && negated))
            parser->disabled[warning] = negated;
        return true;
    }
    return false;
}

static Severity final_severity(const Parser *parser, Warning warning)
{
    // Whoever measures coverage has asked for the host.
    bool is_expected = warning == WARNING_HOST_ONLY && parser->options->counting == COUNTS_COVERAGE;
    if (parser->no_warnings || parser->disabled[warning] || is_expected)
        return SEVERITY_IGNORED;
    AsError as_error = parser->as_error[warning];
    // The others concern speed or a program's own races, so they stop only a build that names them.
    bool is_error_by_default = parser->warnings_are_errors && warning == WARNING_HOST_ONLY;
    bool is_error = as_error == AS_ERROR_UNSET ? is_error_by_default : as_error == AS_ERROR_YES;
    return is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void set_schedule(Parser *parser, const char *name)
{
    if (strcmp(name, "rounds") == 0)
        parser->options->schedule = SCHEDULE_ROUNDS;
    else if (strcmp(name, "levels") == 0)
        parser->options->schedule = SCHEDULE_LEVELS;
    else
        report_error(parser->diagnostics, (Location){0},
                     "unknown schedule '%s'; use 'rounds' or 'levels'", name);
}

static bool take_option(Parser *parser, const char *word, const char *next);

// The macros are OpenCilk's.
static void set_tool(Parser *parser, Tool tool)
{
    Options *options = parser->options;
    if (options->tool && options->tool != tool)
        report_error(parser->diagnostics, (Location){0},
                     "'-fsanitize=cilk' and '-fcilktool=cilkscale' need separate builds");
    options->tool = tool;
    options->serial = true;
    take_option(parser, tool == TOOL_RACES ? "-D__cilksan__" : "-D__cilkscale__", NULL);
}

static void stop_at(Options *options, Stage stage)
{
    if (stage > options->stage)
        options->stage = stage;
}

static void apply(Parser *parser, const OptionRule *rule, const char *value)
{
    Options *options = parser->options;
    switch (rule->action) {
    case ACTION_NONE:
        break;
    case ACTION_HELP:
        options->task = TASK_HELP;
        break;
    case ACTION_VERSION:
        options->task = TASK_VERSION;
        break;
    case ACTION_LIST_DEVICES:
        options->task = TASK_LIST_DEVICES;
        break;
    case ACTION_OBJECT:
        stop_at(options, STAGE_OBJECT);
        break;
    case ACTION_ASSEMBLY:
        stop_at(options, STAGE_ASSEMBLY);
        break;
    case ACTION_SYNTAX:
        stop_at(options, STAGE_SYNTAX);
        break;
    case ACTION_PREPROCESS:
        stop_at(options, STAGE_PREPROCESS);
        break;
    case ACTION_OUTPUT:
        options->output = value;
        break;
    case ACTION_EMIT:
        options->emit_folder = value;
        break;
    case ACTION_HOST_COMPILER:
        options->host_compiler = value;
        break;
    case ACTION_TARGET:
        options->target = value;
        break;
    case ACTION_DUMP_IR:
        options->dump_after = value;
        break;
    case ACTION_SCHEDULE:
        set_schedule(parser, value);
        break;
    case ACTION_SERIAL:
        options->serial = true;
        break;
    case ACTION_CILK_TOOL:
        if (strcmp(value, "cilkscale") == 0)
            set_tool(parser, TOOL_SPAN);
        else
            report_error(parser->diagnostics, (Location){0}, "unknown tool '%s'; use 'cilkscale'",
                         value);
        break;
    case ACTION_CILK5_PROFILE:
        set_tool(parser, TOOL_SPAN);
        take_option(parser, "-DCLUNK_CILK5_PROFILE", NULL);
        break;
    case ACTION_EXPLAIN:
        options->explain = true;
        break;
    case ACTION_STRICT:
        options->strict = true;
        break;
    case ACTION_APPROXIMATE:
    case ACTION_NO_APPROXIMATE:
        options->may_approximate = rule->action == ACTION_APPROXIMATE;
        break;
    case ACTION_FAST_MATH:
        options->may_approximate = true;
        options->loose_option = rule->name;
        if (rule->name[1] == 'O')
            options->optimisation = "fast";
        break;
    case ACTION_NO_FAST_MATH:
        options->may_approximate = false;
        options->loose_option = NULL;
        break;
    case ACTION_LOOSE_MATH:
        options->loose_option = rule->name;
        break;
    case ACTION_CONTRACTION:
        options->contraction = value;
        break;
    case ACTION_OPTIMISATION:
        options->optimisation = value;
        break;
    case ACTION_KEEP_LIBRARY_CALLS:
        options->keeps_library_calls = true;
        break;
    case ACTION_COVERAGE:
        options->counting = COUNTS_COVERAGE;
        break;
    case ACTION_MAKE_PROFILE:
        if (options->counting == COUNTS_NOTHING)
            options->counting = COUNTS_PROFILE;
        break;
    case ACTION_USE_PROFILE:
        options->uses_profile = true;
        break;
    case ACTION_LIBRARY_FOLDER:
        LIST_PUSH(parser->arena, options->library_folders, value);
        break;
    case ACTION_OPENCILK:
        options->has_plain_keywords = options->cilk_everywhere = true;
        break;
    case ACTION_CILK_EVERYWHERE:
        options->cilk_everywhere = true;
        break;
    case ACTION_PEDIGREES:
        options->has_pedigrees = true;
        break;
    case ACTION_LANGUAGE:
        parser->language = strcmp(value, "none") == 0 ? NULL : value;
        break;
    case ACTION_MACRO:
        LIST_PUSH(parser->arena, options->macros,
                  arena_format(parser->arena, "%s%s", rule->name, value));
        break;
    case ACTION_ALL_DEPENDENCIES:
    case ACTION_USER_DEPENDENCIES:
        options->dependencies.mode = rule->action == ACTION_ALL_DEPENDENCIES ? "-M" : "-MM";
        if (*value)
            options->dependencies.path = value;
        break;
    case ACTION_DEPENDENCY_FILE:
        options->dependencies.path = value;
        break;
    case ACTION_DEPENDENCY_TARGET:
        options->dependencies.has_target = true;
        break;
    case ACTION_NO_WARNINGS:
        parser->no_warnings = true;
        break;
    case ACTION_WERROR:
    case ACTION_NO_WERROR:
        parser->warnings_are_errors = rule->action == ACTION_WERROR;
        break;
    case ACTION_HOST_ONLY:
        options->host_only_option = arena_format(parser->arena, "%s%s", rule->name, value);
        break;
    case ACTION_DIALECT:
        options->dialect_option = rule->name;
        break;
    case ACTION_CHARSET:
        options->charset_option = arena_format(parser->arena, "%s%s", rule->name, value);
        break;
    case ACTION_STATIC:
        options->static_link = true;
        break;
    case ACTION_SHARED:
        options->shared_link = true;
        break;
    case ACTION_NO_DEFAULT_LIBRARIES:
        options->no_default_libraries = true;
        break;
    }
}

static bool bears_on_source(const OptionRule *rule)
{
    if (rule->action == ACTION_MACRO)
        return false;
    return rule->destinations & (TO_CLANG | TO_ORIGINAL) || rule->action == ACTION_SCHEDULE ||
           rule->action == ACTION_STRICT || rule->action == ACTION_CILK_EVERYWHERE ||
           rule->action == ACTION_OPENCILK || rule->action == ACTION_APPROXIMATE ||
           rule->action == ACTION_NO_APPROXIMATE;
}

static void take_word(Parser *parser, const OptionRule *rule, const char *word)
{
    if (rule->destinations)
        LIST_PUSH(parser->arena, parser->options->arguments,
                  (Argument){word, rule->destinations, NULL});
    if (bears_on_source(rule))
        LIST_PUSH(parser->arena, parser->options->source_options, word);
}

// Returns whether `next`, which is NULL at the end of the command line, was the option's value.
static bool take_option(Parser *parser, const char *word, const char *next)
{
    const OptionRule *rule = find_option_rule(word);
    const char *value = word + strlen(rule->name);
    bool wants_next = rule->form == FORM_SEPARATE || (rule->form == FORM_EITHER && !*value);
    if (wants_next ? !next : rule->form == FORM_JOINED && !*value) {
        report_error(parser->diagnostics, (Location){0}, "'%s' needs a value", word);
        return false;
    }
    take_word(parser, rule, word);
    if (wants_next)
        take_word(parser, rule, next);
    apply(parser, rule, wants_next ? next : value);
    return wants_next;
}

// Takes -f[no-]sanitize=LIST, and hands on all of it but "cilk".
static bool take_sanitizers(Parser *parser, const char *word)
{
    const char *list = word;
    bool is_on = skip_prefix(&list, "-fsanitize=");
    if (!is_on && !skip_prefix(&list, "-fno-sanitize="))
        return false;
    char *rest = arena_format(parser->arena, "%s", list);
    for (const char *name; (name = strsep(&rest, ","));) {
        for (size_t i = 0; i < COUNT_OF(sanitizers); i++)
            if (strcmp(name, sanitizers[i]) == 0 || (!is_on && strcmp(name, "all") == 0))
                parser->sanitizes[i] = is_on;
        if (strcmp(name, "cilk") != 0)
            take_option(parser,
                        arena_format(parser->arena, "%.*s%s", (int)(list - word), word, name),
                        NULL);
    }
    return true;
}

static bool is_macro_option(const char *word)
{
    return word && word[0] == '-' && (word[1] == 'D' || word[1] == 'U') && word[2];
}

// Takes -Wp,LIST, and sets its -D and -U aside.
static bool take_preprocessor_list(Parser *parser, const char *word)
{
    if (!skip_prefix(&word, "-Wp,") || !*word)
        return false;
    char *rest = arena_format(parser->arena, "%s", word);
    const char *others = "";
    for (const char *item; (item = strsep(&rest, ","));)
        if (is_macro_option(item))
            LIST_PUSH(parser->arena, parser->late_macros, item);
        else
            others = arena_format(parser->arena, "%s,%s", others, item);
    if (*others)
        take_option(parser, arena_format(parser->arena, "-Wp%s", others), NULL);
    return true;
}

static void choose_race_detector(Parser *parser)
{
    for (size_t i = 1; i < COUNT_OF(sanitizers); i++)
        if (parser->sanitizes[i])
            report_error(parser->diagnostics, (Location){0},
                         "'-fsanitize=cilk' and '-fsanitize=%s' need separate builds",
                         sanitizers[i]);
    set_tool(parser, TOOL_RACES);
    // Fortified functions would hide the program's calls.
    take_option(parser, "-U_FORTIFY_SOURCE", NULL);
}

static void settle(Parser *parser)
{
    Options *options = parser->options;
    if (parser->sanitizes[0])
        choose_race_detector(parser);
    if (options->schedule == SCHEDULE_LEVELS)
        options->strict = true;
    if (options->emit_folder && !options->output)
        stop_at(options, STAGE_EMIT);
    for (Warning warning = 0; warning < WARNING_COUNT; warning++)
        options->severity[warning] = final_severity(parser, warning);
}

bool parse_options(Arena *arena, Diagnostics *diagnostics, const TextList *words, Options *options)
{
    *options = (Options){0};
    Parser parser = {.arena = arena, .diagnostics = diagnostics, .options = options};
    unsigned earlier_errors = diagnostics->error_count;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *next = i + 1 < words->count ? words->items[i + 1] : NULL;
        if (word[0] != '-' || word[1] == '\0')
            add_input(&parser, word);
        else if (take_own_warning(&parser, word))
            LIST_PUSH(arena, options->source_options, word);
        else if (strcmp(word, "-Xpreprocessor") == 0 && is_macro_option(next))
            LIST_PUSH(arena, parser.late_macros, words->items[++i]);
        else if (strcmp(word, "-l") == 0 && next)
            take_option(&parser, arena_format(arena, "-l%s", words->items[++i]), NULL);
        else if (!take_sanitizers(&parser, word) && !take_preprocessor_list(&parser, word) &&
                 take_option(&parser, word, next))
            i++;
    }
    FOR_EACH (option, parser.late_macros)
        take_option(&parser, option, NULL);
    settle(&parser);
    return diagnostics->error_count == earlier_errors;
}

const char *tool_option(Tool tool)
{
    return tool == TOOL_RACES ? "-fsanitize=cilk" : "-fcilktool=cilkscale";
}
