// One source file after preprocessing, as tokens that remember where the user wrote them.
#pragma once

#include "source/diagnostics.h"

typedef enum {
    TOKEN_IDENTIFIER, // Keywords too.
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_PUNCTUATOR, // Digraphs are spelled as the tokens they stand for.
    TOKEN_PRAGMA,     // A whole `#pragma ...` line, without its newline.
    TOKEN_END,        // The last token; its text is empty.
} TokenKind;

typedef struct {
    TokenKind kind;
    bool in_system_header; // By the file it stands in, not by the macro it came from.
    const char *text;
    Location location; // A token that a macro made has the place of the macro's name.
} Token;

typedef struct {
    size_t start, end;
} Range;

// Tokens in whose place the host compiler may see others; see source/readings.h.
typedef struct {
    const char *reason;
    Location location;
    Range tokens;
    enum {
        REACHES_CODE,       // Only functions that hold some of the tokens.
        REACHES_DEFINITION, // All of the function round them, or the file if there is none.
        REACHES_FILE,
    } reach;
} Dispute;

typedef struct {
    const char *path;
    bool is_cilk5; // Its dialect, which the caller sets.
    bool host_is_clang;
    int gcc_version; // The major one of the host compiler, or 0 if that is clang.
    LIST(Dispute) disputes;
    LIST(Token) tokens;
    Location packing_by_macro; // Of the first `#pragma pack` that names one, if any.
    struct Origins *origins;   // What the rewriter needs to find the tokens' original text.
} TokenStream;

static inline size_t range_length(Range range)
{
    return range.end - range.start;
}

// Whether the token, which survived preprocessing, could expand if it were read a second time, like
// the last one in `#define size config.size`.
bool may_expand_again(const TokenStream *stream, size_t token);

// Whether a macro without parameters changes the word, anywhere in the file.
bool is_redefined(const TokenStream *stream, const char *word);

// Supplies the text of the user's files, as read_source_file does.
typedef struct {
    SourceFile (*read)(void *context, const char *path);
    void *context;
    bool is_overlay; // The command has -ivfsoverlay, and the file need not be on the disk.
} FileSupplier;

// Runs `command`, which is clang and the user's preprocessor options, on the file at `path`.
// Returns NULL once the reason has been printed.
TokenStream *preprocess(Arena *arena, const TextList *command, const char *path,
                        FileSupplier supplier);
