// Every option that clunkcc knows: how it is spelled, what it does and who else receives it.
#pragma once

#include <stdio.h>

typedef enum {
    FORM_FLAG,     // -c
    FORM_PREFIX,   // -O, -O2
    FORM_JOINED,   // -std=c11
    FORM_SEPARATE, // -Xlinker WORD
    FORM_EITHER,   // -IFOLDER, -I FOLDER
} OptionForm;

typedef enum {
    ACTION_NONE,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LIST_DEVICES,
    ACTION_OBJECT,
    ACTION_ASSEMBLY,
    ACTION_SYNTAX,
    ACTION_PREPROCESS,
    ACTION_OUTPUT,
    ACTION_EMIT,
    ACTION_HOST_COMPILER,
    ACTION_TARGET,
    ACTION_DUMP_IR,
    ACTION_SCHEDULE,
    ACTION_SERIAL,
    ACTION_CILK_TOOL,
    ACTION_CILK5_PROFILE,
    ACTION_EXPLAIN,
    ACTION_STRICT,
    ACTION_APPROXIMATE,
    ACTION_NO_APPROXIMATE,
    ACTION_FAST_MATH,
    ACTION_NO_FAST_MATH,
    ACTION_LOOSE_MATH,
    ACTION_CONTRACTION,
    ACTION_OPTIMISATION,
    ACTION_KEEP_LIBRARY_CALLS,
    ACTION_COVERAGE,
    ACTION_MAKE_PROFILE,
    ACTION_USE_PROFILE,
    ACTION_LIBRARY_FOLDER,
    ACTION_OPENCILK,
    ACTION_PEDIGREES,
    ACTION_CILK_EVERYWHERE,
    ACTION_LANGUAGE,
    ACTION_MACRO,
    ACTION_ALL_DEPENDENCIES,
    ACTION_USER_DEPENDENCIES,
    ACTION_DEPENDENCY_FILE,
    ACTION_DEPENDENCY_TARGET,
    ACTION_NO_WARNINGS,
    ACTION_WERROR,
    ACTION_NO_WERROR,
    ACTION_HOST_ONLY,
    ACTION_DIALECT,
    ACTION_CHARSET,
    ACTION_STATIC,
    ACTION_SHARED,
    ACTION_NO_DEFAULT_LIBRARIES,
} OptionAction;

typedef struct {
    const char *name;
    OptionForm form;
    unsigned destinations; // A set of Destination.
    OptionAction action;
} OptionRule;

// The rule with the longest name that fits `word`. Every word that starts with '-' has one.
const OptionRule *find_option_rule(const char *word);

void print_help(FILE *out);
