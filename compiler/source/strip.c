#include "source/strip.h"

#include "support/writer.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const Readings *readings;
    bool **is_dropped;   // By file, and then by raw token.
    Map used;            // A set of macros.
    Map pieces;          // A set of the words that ## may join.
    TextList candidates; // The macros that the user defines.
} Stripper;

static void drop_tokens(bool *is_dropped, size_t start, size_t end)
{
    memset(is_dropped + start, true, end - start);
}

// A conditional stays only if it may go another way in another inclusion, or for another compiler.
static void drop_skipped_text(Stripper *stripper)
{
    const Readings *readings = stripper->readings;
    Outcome **hosts = find_outcomes(readings, &readings->host),
            **clangs = find_outcomes(readings, &readings->clang);
    FOR_EACH (file, readings->probe.files) {
        bool *is_dropped = stripper->is_dropped[file_index] =
            NEW_ARRAY(stripper->arena, bool, file->raw->tokens.count);
        for (size_t i = 0; !file->is_ours && i < file->conditionals.count; i++) {
            Conditional conditional = file->conditionals.items[i];
            Outcome host = hosts[file_index][i], clang = clangs[file_index][i];
            bool is_settled = !host.varies && !clang.varies && host.branch == clang.branch &&
                              !is_include_guard(file->raw, conditional);
            FOR_EACH (directive, conditional) {
                size_t branch = directive_index;
                is_dropped[directive] |= is_settled;
                if (branch + 1 < conditional.count && !host.is_run[branch] && !clang.is_run[branch])
                    drop_tokens(is_dropped, directive + 1, conditional.items[branch + 1]);
            }
        }
    }
}

static void use_word(Stripper *stripper, const char *word);

static void use_macro(Stripper *stripper, const char *name)
{
    const MacroHistory *macros[] = {map_find_text(&stripper->readings->host.macros, name),
                                    map_find_text(&stripper->readings->clang.macros, name)};
    if ((!macros[0] && !macros[1]) || map_find_text(&stripper->used, name))
        return;
    map_set_text(stripper->arena, &stripper->used, name, stripper);
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        for (size_t k = 0; macros[i] && k < macros[i]->words.count; k++)
            use_word(stripper, macros[i]->words.items[k]);
}

static void use_word(Stripper *stripper, const char *word)
{
    map_set_text(stripper->arena, &stripper->pieces, word, stripper);
    use_macro(stripper, word);
}

// NULL unless the token is a #define or an #undef.
static const char *macro_of(const RawToken *token)
{
    const char *name = directive_name(token);
    return same_text(name, "define") || same_text(name, "undef") ? word_at(token->words, 2) : NULL;
}

static void read_file(Stripper *stripper, const ProbedFile *file)
{
    FOR_EACH (token, file->raw->tokens) {
        if (stripper->is_dropped[file->index][token_index])
            continue;
        if (macro_of(&token))
            LIST_PUSH(stripper->arena, stripper->candidates, macro_of(&token));
        else if (!token.words)
            use_word(stripper, token.lexeme.text);
        else
            FOR_EACH (word, *token.words)
                use_word(stripper, word.text);
    }
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

// Any mention counts, even in a comment.
static void read_foreign_header(Stripper *stripper, SourceFile header)
{
    for (size_t start = 0, end = 0; header.text && start < header.size; start = ++end) {
        while (is_name_character(header.text[end]))
            end++;
        if (map_find(&stripper->readings->host.macros, header.text + start, end - start) &&
            !map_find(&stripper->used, header.text + start, end - start))
            use_macro(stripper, arena_copy_text(stripper->arena, header.text + start, end - start));
    }
}

// Macros such as __LINE__ make numbers that stand nowhere in the text.
static bool may_be_pasted(const Stripper *stripper, const char *name)
{
    size_t length = strlen(name);
    bool *is_joint = NEW_ARRAY(stripper->arena, bool, length + 1);
    is_joint[0] = true;
    for (size_t start = 0; start < length; start++)
        for (size_t end = start + 1; is_joint[start] && end <= length; end++)
            is_joint[end] |= map_find(&stripper->pieces, name + start, end - start) ||
                             (end == start + 1 && isdigit((unsigned char)name[start]));
    return is_joint[length];
}

static void find_used_macros(Stripper *stripper, FileSupplier supplier)
{
    const Readings *readings = stripper->readings;
    FOR_EACH (file, readings->probe.files)
        read_file(stripper, file);
    FOR_EACH (header, readings->host.headers)
        read_foreign_header(stripper, supplier.read(supplier.context, header->path));
    FOR_EACH (header, readings->clang.headers)
        if (!map_find_text(&readings->host.headers_by_path, header->path))
            read_foreign_header(stripper, supplier.read(supplier.context, header->path));
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (name, stripper->candidates)
            if (!map_find_text(&stripper->used, name) && may_be_pasted(stripper, name)) {
                use_macro(stripper, name);
                map_set_text(stripper->arena, &stripper->used, name, stripper);
                has_grown = true;
            }
    }
}

typedef struct {
    FILE *out;
    const char *text;
    unsigned line;
    size_t offset; // Where the output is level with the text.
} Printer;

static void print_lexeme(Printer *printer, const Lexeme *lexeme)
{
    if (printer->line < lexeme->line)
        printer->offset = lexeme->start - (lexeme->column - 1);
    const char *line_end = lexeme->starts_line ? "\n" : lexeme->follows_space ? " \\\n" : "\\\n";
    for (; printer->line < lexeme->line; printer->line++)
        fputs(line_end, printer->out);
    fprintf(printer->out, "%*s", (int)(lexeme->start - printer->offset), "");
    fwrite(printer->text + lexeme->start, 1, lexeme->end - lexeme->start, printer->out);
    printer->line = lexeme->end_line;
    printer->offset = lexeme->end;
}

const char *strip_comments(Arena *arena, const char *text)
{
    TextStream stripped;
    text_stream_open(&stripped);
    Printer printer = {stripped.file, text, 1, 0};
    Lexer lexer = lexer_start(arena, text, strlen(text));
    for (LexemeList line = {0}; lexer_read_line(&lexer, &line);)
        FOR_EACH (lexeme, line)
            print_lexeme(&printer, &lexeme);
    fputc('\n', stripped.file);
    return text_stream_close(arena, &stripped);
}

static SourceFile print_file(const Stripper *stripper, const ProbedFile *file)
{
    TextStream text;
    text_stream_open(&text);
    Printer printer = {text.file, file->raw->source.text, 1, 0};
    FOR_EACH (token, file->raw->tokens) {
        if (stripper->is_dropped[file->index][token_index] ||
            (macro_of(&token) && !map_find_text(&stripper->used, macro_of(&token))))
            continue;
        if (!token.words)
            print_lexeme(&printer, &token.lexeme);
        else
            FOR_EACH (word, *token.words)
                print_lexeme(&printer, &word);
    }
    fputc('\n', text.file);
    const char *stripped = text_stream_close(stripper->arena, &text);
    return (SourceFile){file->raw->source.path, stripped, text.size, .is_library = false};
}

StrippedSource strip_source(const Readings *readings, const TextList *command_macros,
                            FileSupplier supplier)
{
    Arena *arena = readings->arena;
    size_t count = readings->probe.files.count;
    Stripper stripper = {arena, readings, .is_dropped = NEW_ARRAY(arena, bool *, count)};
    FOR_EACH (name, *command_macros)
        LIST_PUSH(arena, stripper.candidates, name);
    drop_skipped_text(&stripper);
    find_used_macros(&stripper, supplier);
    StrippedSource source = {.used_macros = stripper.used};
    FOR_EACH (file, readings->probe.files) {
        SourceFile stripped = print_file(&stripper, file);
        for (size_t i = 0; !file->is_ours && i < file->paths.count; i++) {
            stripped.path = file->paths.items[i];
            LIST_PUSH(arena, source.files, stripped);
        }
    }
    return source;
}
