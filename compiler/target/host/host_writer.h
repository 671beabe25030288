// What the files that print the host's code share.
#pragma once

#include "source/rewriter.h"
#include "support/writer.h"
#include "target/host/host.h"

// A function that stores results for one spawn of the host's.
typedef struct {
    const char *name;
    Type target, result;
    const char *assignment; // The operator.
} Delivery;

typedef struct {
    Arena *arena;
    const Program *program;
    const TokenStream *stream;
    Rewriter *rewriter;
    LIST(Delivery) deliveries;
} HostWriter;

// Text around some tokens.
typedef struct {
    TokenRange tokens;
    const char *before, *after;
    // Among those of the same tokens.
    enum { WRAPS_FUNCTION, WRAPS_GUARD, WRAPS_CILK, WRAPS_REDUCER } depth;
} Wrapping;

typedef LIST(Wrapping) Wrappings;

// edits.c: turns the host's spawns, syncs and calls of entries into calls of the runtime.
void edit_host_code(HostWriter *writer);
// For a file without a kernel.
void edit_only_reducers(HostWriter *writer);

// guards.c: lets data stay on the device between jobs.
void add_guards(HostWriter *writer, Wrappings *wrappings);

// reducers.c: gives each strand its own views.
bool has_reducer_edits(const HostWriter *writer);
void add_reducer_edits(HostWriter *writer, Wrappings *wrappings);
// These go before and after the user's text.
void declare_monoids(const HostWriter *writer, Writer *out);
void define_monoids(const HostWriter *writer, Writer *out);
// Declarations that start, and statements that end, a function that runs some iterations of a loop
// that `is_outlined`. There, a reducer of the enclosing function is a pointer of the same name.
const char *reducer_prologue(HostWriter *writer, const Function *loop_body);
const char *reducer_epilogue(HostWriter *writer, const Function *loop_body);

// loops.c
// The call that offers a cilk_for to the runtime: all of it, or what the host has left of it.
const char *loop_call(const HostWriter *writer, const Function *loop, bool resumes);
// Needs `clunk_pace` and `clunk_left` declared around the loop.
void pace_loop(HostWriter *writer, const Function *loop);

// module.c: what follows the user's text.
void write_host_module(HostWriter *writer, Writer *out, const char *kernel);
const char *host_type(Type type);
// The functions through which the host reaches an entry: `clunk_call_fib`, `clunk_spawn_fib`.
const char *stub_name(const HostWriter *writer, const char *verb, const Function *entry);
const char *call_signature(const HostWriter *writer, const Function *entry);
const char *spawn_signature(const HostWriter *writer, const Function *entry);

// levels.c: defines `clunk_levels_fib`, the ClunkLevelTask of an entry.
void write_level_task(const HostWriter *writer, Writer *out, Function *entry);

// runtime_options.c: edits a Cilk-5 main, and writes what must precede the user's text for that.
void hide_runtime_options(const HostWriter *writer, Writer *out);

// loans.c
void lend_block_scope_objects(HostWriter *writer, const LoanList *loans);
void write_loans(const HostWriter *writer, Writer *out, const LoanList *loans);
void write_borrowings(const HostWriter *writer, Writer *out, const char *symbol);
