// The command line, sorted into what clunkcc acts on and what it hands to other programs.
#pragma once

#include "driver/stored_source.h"
#include "driver/translate.h"

// Where the work stops. Of several, the latest in this list wins.
typedef enum {
    STAGE_LINK,
    STAGE_EMIT,       // --emit without -o
    STAGE_OBJECT,     // -c
    STAGE_ASSEMBLY,   // -S
    STAGE_SYNTAX,     // -fsyntax-only
    STAGE_PREPROCESS, // -E, -M, -MM
} Stage;

typedef enum { TASK_BUILD, TASK_HELP, TASK_VERSION, TASK_LIST_DEVICES } Task;

// The commands that an option can be handed to.
typedef enum {
    TO_CLANG = 1 << 0,        // clang, preprocessing a Cilk source.
    TO_PARSER = 1 << 1,       // libclang, parsing the result.
    TO_ORIGINAL = 1 << 2,     // The host compiler, preprocessing a source as the user wrote it.
    TO_DEPENDENCIES = 1 << 3, // The same, when it lists the headers.
    TO_TRANSLATED = 1 << 4,   // The host compiler, compiling NAME.spec.c.
    TO_CC = 1 << 5,           // The host compiler, doing all the rest as cc would.
    TO_PROBE = 1 << 6,        // Either preprocessor, reading a probe.
    NOT_TO_CILK = 1 << 7,     // None of those that read Cilk, whose arithmetic stays exact.
} Destination;

// What the program is to count.
typedef enum { COUNTS_NOTHING, COUNTS_PROFILE, COUNTS_COVERAGE } Counting;

// What the instrumented elision reports to.
typedef enum { TOOL_NONE, TOOL_RACES, TOOL_SPAN } Tool;

typedef enum { INPUT_OTHER, INPUT_C, INPUT_CILK5 } InputKind;

typedef struct {
    const char *path;
    const char *language; // From -x, or NULL.
    InputKind kind;
    bool has_cilk;
    bool has_blocks;         // Its inlets are written for clang.
    bool is_unfinished;      // Its tasks need other files, so its warnings wait for the link.
    TextList cilk5_defaults; // -D options, which its first reading has called for.
    Translation translation; // Zeroed for plain C, unless it exports something to a kernel.
    const char *object;      // What stands for a translated file in the link.
} Input;

// One word to hand on, or an input. The two share a list because their order matters to a linker.
typedef struct {
    const char *word;
    unsigned destinations;
    Input *input;
} Argument;

typedef struct {
    const char *mode; // "-M" for -MD, "-MM" for -MMD, or NULL.
    const char *path;
    bool has_target;
} DependencyOptions;

typedef struct {
    Task task;
    Stage stage;
    LIST(Argument) arguments;
    LIST(Input *) inputs;
    TextList macros;          // Each as -DNAME[=VALUE] or -UNAME.
    TextList source_options;  // The others that bear on what a source compiles to.
    TextList library_folders; // Of -isystem and -idirafter.
    const char *output, *emit_folder, *host_compiler, *target, *dump_after;
    const char *host_only_option; // One whose effect a device cannot match, or NULL.
    const char *dialect_option,
        *charset_option;      // Likewise, but these only keep a file on the host.
    const char *loose_option; // One that lets the host compiler regroup floats, or NULL.
    const char *contraction;  // The value of -ffp-contract, or NULL.
    const char *optimisation; // That of -O, or NULL.
    bool keeps_library_calls; // The host compiler may not fold them.
    Counting counting;
    bool uses_profile;
    DependencyOptions dependencies;
    Schedule schedule;
    Severity severity[WARNING_COUNT];
    Tool tool; // Implies `serial`.
    bool serial, explain, strict, may_approximate;
    bool cilk_everywhere;    // -fopencilk or -fcilkplus: plain C sees __cilk too.
    bool has_plain_keywords; // -fopencilk: `cilk_spawn` and the rest need no header.
    bool has_pedigrees;      // Even if no file is seen to use them.
    bool static_link, shared_link, no_default_libraries;
} Options;

// The one that asks for it.
const char *tool_option(Tool tool);

// Returns false once errors have been reported.
bool parse_options(Arena *arena, Diagnostics *diagnostics, const TextList *words, Options *options);
