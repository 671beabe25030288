// Finds out how any preprocessor reads a source.
//
// A *probe* is the user's text as clang has included it, with a mark after each conditional
// directive and round each use of a macro. The marks in a preprocessor's output are its *reading*.
#pragma once

#include "source/conditionals.h"
#include "source/origins.h"

// One of the user's files, under whatever names it has been included.
typedef struct {
    const RawFile *raw;
    Conditionals conditionals;
    size_t index, inclusion_count;
    bool is_ours; // Installed with clunkcc. It means the same to every compiler, and has no marks.
    TextList paths;
} ProbedFile;

// One pass of the preprocessor through a conditional.
typedef struct {
    const ProbedFile *file;
    size_t conditional; // In the file's list.
    IndexList marks;    // One for each of its directives.
    Range tokens;       // What clang has made of it.
} Choice;

typedef struct {
    const RawFile *file;
    const Span *span;
} MacroUse;

typedef struct {
    const char *text;
    LIST(ProbedFile *) files;
    Map files_by_raw_file;
    LIST(Choice) choices;
    LIST(MacroUse) uses;
    size_t mark_count;
} Probe;

// Files with the same text are one.
const ProbedFile *probed_file(const Probe *probe, const RawFile *raw);

Probe write_probe(Arena *arena, const TokenStream *stream, const char *own_headers);

// All the definitions that a name has had.
typedef struct {
    const char *option; // The last one, as -D would give it; NULL after an #undef.
    const char *path;   // Where that stood.
    uint64_t hash;
    TextList words;
} MacroHistory;

// A header that is not written in the probe.
typedef struct {
    const char *path;
    uint64_t hash; // Of the tokens that came from it.
} ForeignHeader;

typedef struct {
    bool *has_passed;       // By mark.
    LexemeList *expansions; // By use; empty if it was skipped.
    Map macros;             // By name, to a MacroHistory.
    TextList macro_names;
    Map headers_by_path;
    LIST(ForeignHeader *) headers;
} Reading;

// `output` is what the options -E and -dD have made of the probe's text.
Reading read_probe(Arena *arena, const Probe *probe, const char *output, size_t size);

enum { NO_BRANCH = -1, NOT_REACHED = -2 };

// The number of the branch that the reading has taken, or one of the above.
int branch_taken(const Reading *reading, const Choice *choice);
