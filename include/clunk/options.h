/* Takes the options of Cilk-5's runtime before main runs, so that it does not see them.
 *
 * clunkcc includes it before the text of a file whose main is a Cilk-5 procedure. It first defines
 * CLUNK_OWN_OPTIONS as the words that the program looks for itself, each followed by a comma. */
#ifndef CLUNK_OPTIONS_H
#define CLUNK_OPTIONS_H
#pragma GCC system_header

#include <clunk/option_parser.h>

static int clunk_option_words;

/* glibc gives constructors the arguments, so main need not declare any. This one runs before the
 * program's own, which may start jobs. */
__attribute__((__constructor__(101))) static void clunk_take_options_of_main(int argc, char **argv)
{
    static const char *const own[] = {CLUNK_OWN_OPTIONS 0};
    clunk_option_words = clunk_take_options(argc, argv, own);
    if (clunk_option_words)
        argv[clunk_option_words] = argv[0];
}

/* How many words main has to skip. That is none if the program calls it again. */
CLUNK_HEADER_FUNCTION int clunk_words_to_skip(void)
{
    return __atomic_exchange_n(&clunk_option_words, 0, __ATOMIC_RELAXED);
}

#endif
