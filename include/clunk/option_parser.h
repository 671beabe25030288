/* Reads the options of Cilk-5's runtime, which come first on the command line. This is all in a
 * header, since the serial elision has no runtime library. */
#ifndef CLUNK_OPTION_PARSER_H
#define CLUNK_OPTION_PARSER_H
#pragma GCC system_header

#include <clunk/workers.h>

extern int clunk_dprintf(int, const char *, ...) __asm__("dprintf");
extern void clunk_exit(int) __asm__("exit");
/* Only a program that measures its span has this. */
extern void clunk_tool_want_statistics(int) __attribute__((__weak__));

typedef enum {
    CLUNK_NO_OPTION,
    CLUNK_OPTION_NPROC,
    CLUNK_OPTION_STATS,
    /* The rest tune Cilk-5's own scheduler, and have no effect. */
    CLUNK_OPTION_ALONE,
    CLUNK_OPTION_WITH_NUMBER,
    CLUNK_OPTION_WITH_WORD
} ClunkOptionKind;

/* --help and --version are left to the program, and so is `own`, a list that ends with null. */
CLUNK_HEADER_FUNCTION ClunkOptionKind clunk_option_kind(const char *word, const char *const *own)
{
    static const struct {
        const char *name;
        ClunkOptionKind kind;
    } options[] = {{"nproc", CLUNK_OPTION_NPROC},
                   {"alloc-batch", CLUNK_OPTION_WITH_NUMBER},
                   {"pthread-stacksize", CLUNK_OPTION_WITH_NUMBER},
                   {"stack", CLUNK_OPTION_WITH_NUMBER},
                   {"stats", CLUNK_OPTION_STATS},
                   {"infofile", CLUNK_OPTION_WITH_WORD},
                   {"pin-proc", CLUNK_OPTION_WITH_WORD},
                   {"dump-core", CLUNK_OPTION_ALONE},
                   {"no-dump-core", CLUNK_OPTION_ALONE},
                   {"no-stats", CLUNK_OPTION_ALONE},
                   {"no-yield", CLUNK_OPTION_ALONE},
                   {"with-memory-locks", CLUNK_OPTION_ALONE},
                   {"with-posix-locks", CLUNK_OPTION_ALONE},
                   {"yield", CLUNK_OPTION_ALONE}};
    unsigned i;
    if (!word || word[0] != '-')
        return CLUNK_NO_OPTION;
    for (i = 0; own[i]; i++)
        if (__builtin_strcmp(word, own[i]) == 0)
            return CLUNK_NO_OPTION;
    word += word[1] == '-' ? 2 : 1;
    for (i = 0; i < sizeof options / sizeof *options; i++)
        if (__builtin_strcmp(word, options[i].name) == 0)
            return options[i].kind;
    return CLUNK_NO_OPTION;
}

CLUNK_HEADER_FUNCTION int clunk_is_number(const char *word)
{
    return word && *word && !word[__builtin_strspn(word, "0123456789")];
}

CLUNK_HEADER_FUNCTION void clunk_obey_nproc(const char *value)
{
    const char *digit;
    int count = clunk_is_number(value) ? 0 : CLUNK_MAX_WORKERS + 1;
    for (digit = value; count <= CLUNK_MAX_WORKERS && *digit; digit++)
        count = 10 * count + (*digit - '0');
    if (count > CLUNK_MAX_WORKERS) {
        clunk_dprintf(2,
                      "clunk: error: --nproc is '%s'; it must be a number from 1 to %d, or 0 for "
                      "the default\n",
                      value ? value : "", CLUNK_MAX_WORKERS);
        clunk_exit(1);
    }
    if (CLUNK_IS_LINKED(clunk_set_parameter) && clunk_set_parameter("nworkers", value) &&
        count != clunk_worker_count())
        clunk_dprintf(2, "clunk: warning: --nproc is ignored, since tasks have already run\n");
}

/* Returns how many words the option at the start of `words` has, or 0 if there is none. */
CLUNK_HEADER_FUNCTION int clunk_take_option(char **words, const char *const *own)
{
    ClunkOptionKind kind = clunk_option_kind(words[0], own);
    if (kind == CLUNK_OPTION_NPROC) {
        clunk_obey_nproc(words[1]);
        return 2;
    }
    if (kind == CLUNK_OPTION_STATS && clunk_is_number(words[1]) && clunk_tool_want_statistics)
        clunk_tool_want_statistics(words[1][__builtin_strspn(words[1], "0")] != 0);
    if (kind == CLUNK_OPTION_STATS || kind == CLUNK_OPTION_WITH_NUMBER)
        return clunk_is_number(words[1]) ? 2 : 0;
    if (kind == CLUNK_OPTION_WITH_WORD)
        return words[1] ? 2 : 0;
    return kind == CLUNK_OPTION_ALONE;
}

/* Obeys the options after argv[0], and returns how many words they take. */
CLUNK_HEADER_FUNCTION int clunk_take_options(int argc, char **argv, const char *const *own)
{
    int next = 1, length;
    while (next < argc && (length = clunk_take_option(argv + next, own)) != 0)
        next += length;
    /* A `--` that neither ends nor hides one of these options is meant for the program. */
    if (next < argc && __builtin_strcmp(argv[next], "--") == 0 &&
        (next > 1 || clunk_option_kind(argv[next + 1], own)))
        next++;
    return next - 1;
}

#endif
