// Writes the tokens as the plain C that libclang parses, followed by the device library.
#include "frontend/syntax/keywords.h"
#include "source/lexer.h"
#include "support/embedded.h"
#include "support/writer.h"

// Plain C without directives, parsed after every program. See runtime/library.
static const char *const library_files[] = {
    "library/primitives.h", "library/requests.h", "library/state.h", "library/views.c",
    "library/string.c",     "library/heap.c",     "library/stdio.c", "library/stdlib.c",
    "library/locks.c",      "library/random.c",   "library/ctype.c", "library/math.c",
    "library/format.c",     "library/complex.c",  "library/wide.c",  "library/iterations.c"};

static void append_library_file(Arena *arena, MarkedTokens *marked, const char *name)
{
    SourceFile *file = NEW(arena, SourceFile);
    *file = (SourceFile){.path = name, .text = embedded_file(name), .is_library = true};
    file->size = strlen(file->text);
    Lexer lexer = lexer_start(arena, file->text, file->size);
    LexemeList line = {0};
    while (lexer_read_line(&lexer, &line))
        FOR_EACH (lexeme, line)
            LIST_PUSH(arena, marked->tokens,
                      (Token){.kind = lexeme.kind,
                              .in_system_header = true,
                              .text = lexeme.text,
                              .location = {file, lexeme.line, lexeme.column}});
}

// Clang has no nested functions, so `inlet void f(T a, U b[]) {...}` is parsed as
// `void (*f)(T a, U b[]); { T a; U (*b); {...} }`. The body then sees the outer variables.
static void respell_inlet(Arena *arena, const MarkedTokens *marked, size_t keyword,
                          const char **spellings)
{
    const Token *tokens = marked->tokens.items;
    size_t opening = keyword;
    while (tokens[opening].kind != TOKEN_END && !token_is(marked, opening, "("))
        opening++;
    size_t closing = closing_bracket(tokens, opening);
    if (!token_is(marked, closing + 1, "{"))
        return;
    const char *declarator = arena_format(arena, "(*%s)", tokens[opening - 1].text);
    for (size_t i = opening; i <= closing; i++)
        declarator = arena_format(arena, "%s %s", declarator, tokens[i].text);
    spellings[opening - 1] = arena_format(arena, "%s;", declarator);
    spellings[opening] = "{";
    spellings[closing] = ";";
    spellings[closing_bracket(tokens, closing + 1)] = "}}";
    for (size_t i = opening + 1; i < closing; i = closing_bracket(tokens, i) + 1) {
        if (token_is(marked, i, ","))
            spellings[i] = ";";
        if (tokens[i].kind != TOKEN_IDENTIFIER || !token_is(marked, i + 1, "["))
            continue;
        spellings[i] = arena_format(arena, "(*%s)", tokens[i].text);
        for (size_t bound = closing_bracket(tokens, i + 1); bound > i; bound--)
            spellings[bound] = "";
    }
}

// libclang does not say which association is chosen. So `_Generic(x, T: a, U: b)` is parsed as
// `__builtin_choose_expr(_Generic(x, T: 1, U: 2), _Generic(x, T: a, U: b), 0)`.
static void respell_generic(Arena *arena, const MarkedTokens *marked, size_t keyword,
                            const char **spellings)
{
    const Token *tokens = marked->tokens.items;
    size_t closing = closing_bracket(tokens, keyword + 1), number = 0;
    const char *selector = "";
    bool is_copied = true;
    for (size_t i = keyword + 2, last = 0; i < closing; i = last + 1) {
        last = closing_bracket(tokens, i);
        number += token_is(marked, i, ",");
        is_copied |= token_is(marked, i, ",");
        for (size_t k = i; is_copied && k <= last; k++)
            selector = arena_format(arena, "%s %s", selector, tokens[k].text);
        if (is_copied && number && token_is(marked, i, ":")) {
            selector = arena_format(arena, "%s %zu", selector, number);
            is_copied = false;
        }
    }
    spellings[keyword] =
        arena_format(arena, "__builtin_choose_expr(_Generic(%s), _Generic", selector);
    spellings[closing] = "), 0)";
}

// libclang does not give the type in `sizeof(int[n])`. So whatever may be such a type, X, is parsed
// as `*(__typeof__(X) *)0`.
static void respell_sizeof(const MarkedTokens *marked, size_t opening, const char **spellings)
{
    const Token *tokens = marked->tokens.items;
    size_t closing = closing_bracket(tokens, opening);
    if (!token_is(marked, closing - 1, "]") || tokens[closing].kind == TOKEN_END)
        return;
    static const char *const suffixes[] = {"[", "(", "{", ".", "->", "++", "--"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (token_is(marked, closing + 1, suffixes[i]))
            return;
    spellings[opening] = "(*(__typeof__(";
    spellings[closing] = ") *)0)";
}

// So that nothing but the search for reducers has to tell `__builtin_addressof(x)` from `(&(x))`.
static void respell_addressof(const MarkedTokens *marked, size_t name, const char **spellings)
{
    spellings[name] = "(&";
    spellings[closing_bracket(marked->tokens.items, name + 1)] = "))";
}

// clang lacks the form of the attribute that names a deallocator, which gcc's <omp.h> has.
static void drop_deallocator(const MarkedTokens *marked, size_t opening, const char **spellings)
{
    for (size_t i = closing_bracket(marked->tokens.items, opening); i >= opening; i--)
        spellings[i] = "";
}

static const char **choose_spellings(Arena *arena, const MarkedTokens *marked)
{
    const char **spellings = NEW_ARRAY(arena, const char *, marked->tokens.count);
    FOR_EACH (token, marked->tokens) {
        Keyword keyword = marked->keywords[token_index];
        if (keyword == KEYWORD_INLET)
            respell_inlet(arena, marked, token_index, spellings);
        if (same_text(token.text, "_Generic") && token_is(marked, token_index + 1, "("))
            respell_generic(arena, marked, token_index, spellings);
        if (same_text(token.text, "sizeof") && token_is(marked, token_index + 1, "("))
            respell_sizeof(marked, token_index + 1, spellings);
        if (same_text(token.text, "__builtin_addressof") && token_is(marked, token_index + 1, "("))
            respell_addressof(marked, token_index, spellings);
        if (same_text(token.text, "__malloc__") && token_is(marked, token_index + 1, "("))
            drop_deallocator(marked, token_index + 1, spellings);
        if (same_text(token.text, "__PRETTY_FUNCTION__"))
            spellings[token_index] = "__func__"; // As in gcc, for the message of an assertion.
        if (keyword == KEYWORD_SYNCHED)
            spellings[token_index] = "__clunk_synched"; // Not a constant, which clang would fold.
        else if (keyword)
            spellings[token_index] = elided_spelling(keyword);
        else if (!spellings[token_index])
            spellings[token_index] = token.text;
    }
    return spellings;
}

static void write_text(Arena *arena, MarkedTokens *marked)
{
    const char **spellings = choose_spellings(arena, marked);
    TextStream text;
    text_stream_open(&text);
    FILE *out = text.file;
    size_t offset = (size_t)fprintf(out, "extern int __clunk_synched;\n");
    bool in_system_header = false;
    FOR_EACH (token, marked->tokens) {
        // The program may end with its structs still packed.
        if (token_index == marked->library_start)
            offset += (size_t)fprintf(out, "#pragma pack()\n");
        // Clang allows system headers liberties, such as declaring its builtins differently.
        if (token.in_system_header != in_system_header)
            offset += (size_t)fprintf(out, "# 1 \"source\"%s\n", in_system_header ? "" : " 3");
        in_system_header = token.in_system_header;
        marked->offsets[token_index] = offset;
        if (*spellings[token_index])
            offset += (size_t)fprintf(out, "%s\n", spellings[token_index]);
    }
    marked->text = text_stream_close(arena, &text);
    marked->text_size = offset;
}

MarkedTokens mark_tokens(Arena *arena, const TokenStream *stream)
{
    MarkedTokens marked = {
        .stream = stream, .is_cilk5 = stream->is_cilk5, .library_start = stream->tokens.count};
    FOR_EACH (token, stream->tokens)
        LIST_PUSH(arena, marked.tokens, token);
    for (size_t i = 0; i < COUNT_OF(library_files); i++)
        append_library_file(arena, &marked, library_files[i]);
    LIST_PUSH(arena, marked.tokens, LIST_LAST(stream->tokens));

    marked.keywords = NEW_ARRAY(arena, Keyword, marked.tokens.count);
    memcpy(marked.keywords, find_keywords(arena, stream), stream->tokens.count * sizeof(Keyword));
    marked.offsets = NEW_ARRAY(arena, size_t, marked.tokens.count);
    write_text(arena, &marked);
    return marked;
}
