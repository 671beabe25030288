// How the tokens of a stream map back to the user's text: what preprocess() leaves the rewriter.
#pragma once

#include "source/raw_file.h"

typedef enum {
    SPAN_VERBATIM,  // The tokens are the raw tokens, one for one.
    SPAN_EXPANSION, // The raw tokens as a whole became the tokens.
    SPAN_PRAGMA,    // A #pragma directive and its token.
} SpanKind;

// Raw tokens together with exactly those tokens of the stream that they produced.
typedef struct {
    SpanKind kind;
    Range raw, tokens;
} Span;

// A line of clang's output, and the physical line that its first token came from.
typedef struct {
    Range tokens;
    unsigned line;
} OutputLine;

// From physical line `line` on, a #line has the file go by `path` and count from `number`.
typedef struct {
    unsigned line, number;
    const char *path;
} Numbering;

// An #include that the preprocessor obeyed, or an -include or -imacros option.
typedef struct {
    size_t directive; // Indexes the raw tokens.
    const char *name; // With macros expanded, and without its delimiters.
    bool is_angled;
    const char *path;          // NULL if a guard or `#pragma once` kept the header out.
    struct Inclusion *entered; // NULL also for a system header.
} Include;

// One pass of the preprocessor through one of the user's files. The lists are in textual order.
typedef struct Inclusion {
    RawFile *file;
    bool is_for_macros; // By -imacros, so only its directives count.
    LIST(OutputLine) lines;
    LIST(Span) spans;
    LIST(Numbering) numberings; // Never empty.
    LIST(Include) includes;
} Inclusion;

typedef struct {
    bool follows_space; // In clang's output.
    bool has_span;
    bool is_clangs_answer; // Its macro use asks which compiler reads it, and the host's answer is
                           // lost.
    const struct Contraction *contraction; // One that starts here, or NULL.
} TokenOrigin;

typedef struct Origins {
    Inclusion *main;
    LIST(Include) forced;
    LIST(TokenOrigin) tokens;
    Macros macros;
    // Sets of the headers that were entered: by the name in the #include, and by the last part of
    // the path.
    Map system_names, user_names, user_base_names;
    Location lost_include; // Of an #include that #line directives kept us from finding, if any.
} Origins;
