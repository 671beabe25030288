// Parses Cilk with libclang and lifts it to the IR. No libclang type leaves this folder.
#pragma once

#include "frontend/c/rounding.h"
#include "source/tokens.h"

typedef struct ParsedFile ParsedFile;

// Gives `cilk_spawn` and the rest the spellings that <cilk/cilk.h> would.
void respell_plain_keywords(TokenStream *stream);
bool uses_cilk(Arena *arena, const TokenStream *stream);
// Whether it is one of the functions in <cilk-lib.cilkh> that a program may define itself.
bool is_cilk5_default(const char *name);
// The -D options that give a source the Cilk-5 names that it uses and does not define.
TextList choose_cilk5_defaults(Arena *arena, const TokenStream *stream);

// Returns NULL after reporting errors. The result can be lifted any number of times.
ParsedFile *parse_file(Arena *arena, Diagnostics *diagnostics, const TokenStream *stream,
                       const TextList *parser_options);
void keep_file_on_host(ParsedFile *file, const char *reason);
void set_host_arithmetic(ParsedFile *file, HostArithmetic arithmetic);
void dispose_file(ParsedFile *file);
// Whether a call from another file can be bound to a function of this one.
bool exports_function(const ParsedFile *file, const char *name);

// Names that the link gives an unusual meaning.
typedef struct {
    TextList wrapped;  // Bound to something other than their definition.
    TextList replaced; // The C library's, but defined by the program.
} Bindings;

// The file that is being compiled, followed by those whose functions it may call.
typedef struct {
    LIST(ParsedFile *) files;
    size_t called_count; // The rest are here only for the function pointers that they may pass.
    Bindings bindings;
    bool has_blocks;    // The host compiler has clang's blocks in place of nested functions.
    bool is_serial;     // Only the serial elision is wanted.
    bool wants_storage; // See ir/host_form.h.
} FileSet;

// Lifts every function of the user's, and what they call. One that cannot run on a device has an
// obstacle; its control flow, calls and spawns are still true, but nothing else about it is.
// Returns NULL after reporting errors.
Program *lift_program(Arena *arena, Diagnostics *diagnostics, const FileSet *set);
